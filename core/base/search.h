/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searches many megabytes for a few short needles. */
#pragma once

#include "base/reader.h"

#define MOST_WORDS 64
#define WORD_SIZE 4

/*
 * What to search for: one text of any length, and a number of four-byte words. Start from a zeroed
 * struct, set the text if there is one, and add words with needles_add_word().
 */
struct needles {
	struct bytes text;
	uint8_t words[MOST_WORDS][WORD_SIZE];
	size_t word_count;
	/*
	 * The filter that search.c describes: a bit for each bucket of words, indexed by the byte's
	 * position in the word, by its low (0) or high (1) nibble, and by that nibble's value.
	 */
	uint8_t buckets[WORD_SIZE - 1][2][16];
};

/* False if there are MOST_WORDS already. */
bool needles_add_word(struct needles *needles, const uint8_t word[WORD_SIZE]);

typedef bool find_test_fn(const uint8_t *found, void *data);
/*
 * Whether some needle occurs at a place that @test accepts. A NULL @test accepts any. The places
 * are not offered in order of position.
 */
bool find_any(struct bytes haystack, const struct needles *needles, find_test_fn *test, void *data);
/* As memmem(), for a needle that is not empty. */
const uint8_t *find_bytes(struct bytes haystack, struct bytes needle);
