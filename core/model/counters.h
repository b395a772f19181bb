/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table as an engine keeps it for itself. Its keys come as hits: see row in struct hit. */
#pragma once

#include "base/vec.h"

/* A duration is counted in a step that is 1/128 of its power of two, and so to within 0.4%. */
#define DURATION_STEP_BITS 7
#define USUAL_MOST_KEYS 32768
#define LARGEST_MOST_KEYS (1 << 22)

/* It starts as zeroes. */
struct counters {
	uint64_t hits, sum;
	uint64_t starts, ends; /* of the calls that have this key at their start */
	uint64_t longest, shortest_inverted;
};

struct engine_row {
	uint64_t row;
	struct counters counters;
};

/* How often a row has had the samples that round down to @least. */
struct engine_step {
	uint64_t row, least, count;
};

struct unmatched_ends {
	const struct hit_type *type;
	uint64_t count;
};

struct engine_counts {
	struct VEC(struct engine_row) rows;
	struct VEC(struct engine_step) steps;
	struct VEC(struct unmatched_ends) unmatched;
	uint64_t unkeyed, unsummed, undecided;
};

/* Keeps the highest set bit of @sample, and the @bits after it. */
static inline uint64_t round_to_step(uint64_t sample, unsigned int bits)
{
	return sample & ~(UINT64_MAX >> __builtin_clzll(sample | 1) >> bits >> 1);
}
