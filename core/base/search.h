/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searches many megabytes for a few short needles. */
#pragma once

#include "base/reader.h"

#define MOST_WORDS 64
#define WORD_SIZE 4

/* One needle of any length, which may be empty, and several of four bytes. */
struct needles {
	struct bytes text;
	uint8_t words[MOST_WORDS][WORD_SIZE];
	size_t word_count;
	uint8_t buckets[WORD_SIZE - 1][2][16]; /* by place in a word, half of its byte and value */
};

/* False if there is no room. */
bool needles_add_word(struct needles *needles, const uint8_t word[WORD_SIZE]);

typedef bool find_test_fn(const uint8_t *found, void *data);
/*
 * Whether any needle lies at a place that passes @test, which may be NULL. The
 * order is not fixed.
 */
bool find_any(struct bytes haystack, const struct needles *needles, find_test_fn *test, void *data);
/* As memmem(), for a needle that is not empty. */
const uint8_t *find_bytes(struct bytes haystack, struct bytes needle);
