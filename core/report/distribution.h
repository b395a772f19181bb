/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How some numbers are spread, in memory that does not grow with their count. */
#pragma once

#include "base/map.h"
#include "model/counters.h"
#include "sdtprobe.h"

/* It starts as zeroes. Only the steps that have samples take room. */
struct distribution {
	struct map by_least;
	struct VEC(struct step *) steps;
};

/* @least is from round_to_step(). */
void distribution_add(struct arena *arena, struct distribution *distribution, uint64_t least,
		      uint64_t count);
void distribution_add_all(struct arena *arena, struct distribution *to,
			  const struct distribution *from);
/* Adds a call to both. */
void count_duration(struct arena *arena, struct counters *counters,
		    struct distribution *distribution, uint64_t ns);
/* Fills in all but the event and the unmatched. */
void describe_durations(const struct counters *counters, struct distribution *distribution,
			struct sdtprobe_latency *latency);

struct buckets VEC(const struct sdtprobe_bucket *);

/* One for each power of two from the least sample to the greatest. All below 0 share one. */
struct buckets distribution_buckets(struct arena *arena, const struct distribution *distribution,
				    bool is_signed);
