// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/distribution.h"

struct step {
	uint64_t least, count;
};

void distribution_add(struct arena *arena, struct distribution *distribution, uint64_t least,
		      uint64_t count)
{
	struct step *step = map_get_number(&distribution->by_least, least);

	if (!step) {
		step = arena_make(arena, struct step, .least = least);
		vec_push(arena, &distribution->steps, step);
		*map_place_number(arena, &distribution->by_least, least) = step;
	}
	step->count += count;
}

void distribution_add_all(struct arena *arena, struct distribution *to,
			  const struct distribution *from)
{
	vec_each(step, &from->steps)
		distribution_add(arena, to, (*step)->least, (*step)->count);
}

void count_duration(struct arena *arena, struct counters *counters,
		    struct distribution *distribution, uint64_t ns)
{
	counters->hits++;
	counters->sum += ns;
	counters->longest = MAXIMUM(counters->longest, ns);
	counters->shortest_inverted = MAXIMUM(counters->shortest_inverted, ~ns);
	distribution_add(arena, distribution, round_to_step(ns, DURATION_STEP_BITS), 1);
}

static unsigned int logarithm(uint64_t number)
{
	return 63 - __builtin_clzll(number | 1);
}

static int by_least(const void *a, const void *b)
{
	return COMPARE((*(struct step *const *)a)->least, (*(struct step *const *)b)->least);
}

/* The middle of the step that holds the percentile, kept within the least and greatest seen. */
static uint64_t percentile(const struct distribution *distribution,
			   const struct sdtprobe_latency *latency, unsigned int percent)
{
	uint64_t rank = (latency->calls * percent + 99) / 100, seen = 0;

	if (rank == 1)
		return latency->min_ns;
	vec_each(step, &distribution->steps) {
		uint64_t least = (*step)->least;
		uint64_t middle =
			least + (UINT64_C(1) << logarithm(least) >> (DURATION_STEP_BITS + 1));

		seen += (*step)->count;
		if (seen >= rank && rank < latency->calls)
			return MINIMUM(MAXIMUM(middle, latency->min_ns), latency->max_ns);
	}
	return latency->max_ns;
}

void describe_durations(const struct counters *counters, struct distribution *distribution,
			struct sdtprobe_latency *latency)
{
	latency->calls = counters->hits;
	latency->total_ns = counters->sum;
	latency->min_ns = counters->shortest_inverted ? ~counters->shortest_inverted : 0;
	latency->max_ns = counters->longest;
	vec_sort(&distribution->steps, by_least);
	vec_each(step, &distribution->steps)
		latency->histogram[logarithm((*step)->least)] += (*step)->count;
	latency->p50_ns = percentile(distribution, latency, 50);
	latency->p99_ns = percentile(distribution, latency, 99);
}

struct buckets distribution_buckets(struct arena *arena, const struct distribution *distribution,
				    bool is_signed)
{
	/* Those below 0, those of 0, and then the powers of two. */
	uint64_t counts[2 + SDTPROBE_BUCKETS] = {};
	size_t first = ARRAY_SIZE(counts), end = 0;
	struct buckets buckets = {};

	vec_each(step, &distribution->steps) {
		uint64_t least = (*step)->least;
		size_t index = is_signed && (int64_t)least < 0 ? 0
			       : !least			       ? 1
							       : 2 + logarithm(least);

		counts[index] += (*step)->count;
		first = MINIMUM(first, index);
		end = MAXIMUM(end, index + 1);
	}
	for (size_t i = first; i < end; i++) {
		uint64_t least = i > 1 ? UINT64_C(1) << (i - 2) % 64 : i ? 0 : (uint64_t)INT64_MIN;

		vec_push(arena, &buckets,
			 arena_make(arena, struct sdtprobe_bucket, least,
				    i == 1 ? 0 : 2 * least - 1, counts[i]));
	}
	return buckets;
}
