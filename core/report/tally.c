// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Pairs entries with returns, and keeps the distribution of the calls' durations.
 *
 * The problem. A return does not always belong to the thread's latest entry. An exception or a
 * longjmp() ends calls without a return, a coroutine leaves them in any order, and a full buffer
 * loses hits. Here f() calls itself, and the inner call throws to the outer:
 *
 *	time	hit	frame
 *	10	entry	0x7f80
 *	12	entry	0x7f40
 *	30	return	0x7f80
 *
 * Taking the latest entry would give 18, but the call took 20.
 *
 * The method. A hit's "frame" is a stack address that is equal at a call's entry and at its return.
 * Open calls are kept by thread (or goroutine) and frame, and a return takes the newest under its
 * key. Several share a key only after tail calls, after calls that never returned, or when frames
 * are not known. In that last case the list is simply the thread's call stack.
 *
 * Durations are not stored. Each power of two is a bucket, which is divided into 128 steps with a
 * counter each. So percentiles are within 0.4%, and memory does not grow with the number of calls.
 */
#include "report/tally.h"

#include "base/map.h"
#include "base/text.h"

#define STEP_BITS 7
#define STEPS (1 << STEP_BITS)
#define MOST_OPEN_CALLS 1048576
/* How many entries of an event are remembered before any return has been seen for it. */
#define MOST_UNANSWERED 4096
/* After this many returns in a row that fit no entry's address, addresses are no longer used. */
#define MOST_ADDRESS_MISSES 64
/* The kernel keeps no more returns pending for a thread, so no longer chain can be reported. */
#define LONGEST_TAIL_CHAIN 64

/* A call that has been entered, and has not returned. */
struct open_call {
	uint64_t time_ns, address;
	struct open_call *outer; /* the next older one under its key, or the next free one */
	unsigned int in_frame;	 /* how many calls share the frame with it and are older */
	bool is_overdue;	 /* a later call in its frame has returned */
};

/* All that is known of one event. Durations are kept with the entry's event. */
struct counted {
	struct sdtprobe_latency latency;
	uint64_t hits, entries, returns;
	uint64_t *steps[SDTPROBE_BUCKETS]; /* the counters of each bucket, made on first use */
	struct map open_calls;		   /* the innermost, by thread and frame */
	struct counted *entry;		   /* for a return event, the event of its entries */
	unsigned int address_misses;	   /* returns in a row that fitted no entry's address */
	bool is_timed;			   /* it is known to be the entry of a timed function */
};

struct tally {
	struct arena *arena;
	struct map by_name;
	struct VEC(struct counted *) events;
	struct open_call *free; /* closed calls, to be used again */
	size_t open_count;
};

/* Going by names alone, f__return pairs with f, and f__return_1 with f_1. */
static const char *entry_by_name(struct arena *arena, const char *event)
{
	const char *suffix = NULL;

	for (const char *each = event; (each = strstr(each, "__return")); each++)
		if (!each[strlen("__return") + strspn(each + strlen("__return"), "_0123456789")])
			suffix = each;

	return suffix ? text_format(arena, "%.*s%s", (int)(suffix - event), event,
				    suffix + strlen("__return"))
		      : NULL;
}

struct tally *tally_new(struct arena *arena)
{
	return arena_make(arena, struct tally, .arena = arena);
}

static struct counted *counts_of_event(struct tally *tally, const char *event)
{
	struct counted *counted = map_get(&tally->by_name, event);

	if (!counted) {
		counted = arena_make(tally->arena, struct counted,
				     .latency.event = text_copy(tally->arena, event));
		*map_place(tally->arena, &tally->by_name, counted->latency.event) = counted;
		vec_push(tally->arena, &tally->events, counted);
	}
	return counted;
}

/* The base-2 logarithm of the width of a step in that bucket, in nanoseconds. */
static unsigned int step_shift(unsigned int bucket)
{
	return bucket > STEP_BITS ? bucket - STEP_BITS : 0;
}

static void add_duration(struct tally *tally, struct counted *counted, uint64_t ns)
{
	struct sdtprobe_latency *latency = &counted->latency;
	unsigned int bucket = 63 - __builtin_clzll(ns | 1);

	latency->min_ns = latency->calls++ ? MINIMUM(latency->min_ns, ns) : ns;
	latency->max_ns = MAXIMUM(latency->max_ns, ns);
	latency->histogram[bucket]++;
	if (!counted->steps[bucket])
		counted->steps[bucket] = arena_alloc(tally->arena, STEPS, sizeof(uint64_t));
	counted->steps[bucket][low_bits(ns, bucket) >> step_shift(bucket)]++;
}

/* Puts @call on the free list, and returns the next older one. */
static struct open_call *close_call(struct tally *tally, struct open_call *call)
{
	struct open_call *outer = call->outer;

	call->outer = tally->free;
	tally->free = call;
	tally->open_count--;
	return outer;
}

static void add_entry(struct tally *tally, struct counted *counted, uint64_t key,
		      const struct sdtprobe_hit *hit)
{
	struct open_call **innermost, *call;

	counted->entries++;
	/*
	 * Any hit that is not a return comes here. An event for which no return has been seen may
	 * not be an entry at all, and must not use up the room for open calls.
	 */
	if (tally->open_count == MOST_OPEN_CALLS ||
	    (!counted->is_timed && counted->entries > MOST_UNANSWERED))
		return;
	innermost = (struct open_call **)map_place_number(tally->arena, &counted->open_calls, key);
	/*
	 * If this frame has open calls already, either tail calls led here, and all of them will
	 * return at once, or an exception or a longjmp ended them. Drop those that cannot return
	 * any more: the overdue, and any beyond the longest chain.
	 */
	while (*innermost && hit->frame &&
	       ((*innermost)->is_overdue || (*innermost)->in_frame == LONGEST_TAIL_CHAIN))
		*innermost = close_call(tally, *innermost);
	call = tally->free ?: arena_alloc(tally->arena, 1, sizeof(*call));
	tally->free = call->outer;
	tally->open_count++;
	*call = (struct open_call){ .time_ns = hit->time_ns,
				    .address = hit->entry_address,
				    .outer = *innermost };
	if (call->outer)
		call->in_frame = call->outer->in_frame + 1;
	*innermost = call;
}

/*
 * Finds the open call that was entered at @address, and closes the newer ones: they are entries of
 * inlined copies, which have no return. If none fits, as when the entry's probe is past the
 * prologue, the innermost is taken. Such searches are in vain every time, so they are given up
 * after a while.
 */
static struct open_call *past_inlined_copies(struct tally *tally, struct counted *counted,
					     struct open_call *innermost, uint64_t address)
{
	struct open_call *call =
		address && counted->address_misses < MOST_ADDRESS_MISSES ? innermost : NULL;

	while (call && call->address != address)
		call = call->outer;
	counted->address_misses =
		call ? 0 : MINIMUM(counted->address_misses + 1, MOST_ADDRESS_MISSES);
	while (call && innermost != call)
		innermost = close_call(tally, innermost);
	return innermost;
}

static void add_return(struct tally *tally, struct counted *counted, uint64_t key,
		       const struct sdtprobe_hit *hit)
{
	struct open_call *call = map_get_number(&counted->open_calls, key), *innermost;

	counted->returns++;
	if (!call)
		return;
	call = past_inlined_copies(tally, counted, call, hit->entry_address);
	add_duration(tally, counted, hit->time_ns - MINIMUM(call->time_ns, hit->time_ns));
	innermost = close_call(tally, call);
	for (call = innermost; call && hit->frame; call = call->outer)
		call->is_overdue = true;
	if (innermost)
		*map_place_number(tally->arena, &counted->open_calls, key) = innermost;
	else
		map_remove_number(&counted->open_calls, key);
}

/*
 * Hashes the thread or goroutine with the frame. Frames are kept apart because a thread that
 * switches stacks need not leave them in order.
 */
static uint64_t pairing_key(const struct sdtprobe_hit *hit)
{
	return (hit->flow ?: (uint64_t)hit->tid) * UINT64_C(0x9e3779b97f4a7c15) + hit->frame;
}

void tally_add(struct tally *tally, const struct sdtprobe_hit *hit)
{
	struct counted *counted = counts_of_event(tally, hit->event);
	const char *entry_event = hit->entry_event;

	/* An event's first hit shows whether it is a return, and of which entry. */
	if (!counted->hits++) {
		if (!hit->edge)
			entry_event = entry_by_name(tally->arena, hit->event);
		if (entry_event) {
			counts_of_event(tally, entry_event)->is_timed = true;
			counted->entry = equal(entry_event, hit->event)
						 ? NULL
						 : counts_of_event(tally, entry_event);
		}
	}
	if (counted->entry)
		add_return(tally, counted->entry, pairing_key(hit), hit);
	else
		add_entry(tally, counted, pairing_key(hit), hit);
}

/* The middle of the step that holds the percentile, kept within the least and greatest seen. */
static uint64_t percentile(const struct counted *counted, unsigned int percent)
{
	const struct sdtprobe_latency *latency = &counted->latency;
	uint64_t rank = (latency->calls * percent + 99) / 100, seen = 0;

	for (unsigned int bucket = 0; rank < latency->calls && bucket < SDTPROBE_BUCKETS;
	     bucket++) {
		for (uint64_t step = 0; counted->steps[bucket] && step < STEPS; step++) {
			uint64_t width = UINT64_C(1) << step_shift(bucket);
			uint64_t middle = (UINT64_C(1) << bucket) + step * width + width / 2;

			seen += counted->steps[bucket][step];
			if (seen >= rank)
				return rank == 1 ? latency->min_ns
						 : MINIMUM(MAXIMUM(middle, latency->min_ns),
							   latency->max_ns);
		}
	}
	return latency->max_ns;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct counted *const *)a)->latency.event,
		      (*(struct counted *const *)b)->latency.event);
}

void tally_report(struct tally *tally, sdtprobe_count_fn *each_count,
		  sdtprobe_latency_fn *each_latency, void *data)
{
	vec_sort(&tally->events, by_name);
	vec_each(each, &tally->events)
		if (each_count && (*each)->hits)
			each_count(
				&(struct sdtprobe_count){ (*each)->latency.event, (*each)->hits },
				data);
	vec_each(each, &tally->events) {
		struct sdtprobe_latency *latency = &(*each)->latency;

		if (!each_latency || !(*each)->is_timed)
			continue;
		latency->unmatched = (*each)->entries - latency->calls;
		latency->unmatched_returns = (*each)->returns - latency->calls;
		latency->p50_ns = percentile(*each, 50);
		latency->p99_ns = percentile(*each, 99);
		each_latency(latency, data);
	}
}
