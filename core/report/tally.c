// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/tally.h"

#include "base/text.h"
#include "model/names.h"
#include "report/distribution.h"
#include "report/pairing.h"

#define MOST_OPEN_CALLS 1048576
/* How many entries of an event are remembered before any return has been seen for it. */
#define MOST_UNANSWERED 4096

/* All that is known of one event. Durations are kept with the entry's event. */
struct counted {
	const char *event;
	uint64_t hits, entries, returns;
	struct pair pair;
	struct counters calls;
	struct distribution durations;
	struct counted *entry; /* for a return event, the event of its entries */
	bool is_timed;	       /* it is known to be the entry of a timed function */
};

struct tally {
	struct arena *arena;
	struct map by_name;
	struct VEC(struct counted *) events;
	struct pairing pairing;
};

/* Going by names alone, f__return pairs with f, and f__return_1 with f_1. */
static const char *entry_by_name(struct arena *arena, const char *event)
{
	const char *suffix = NULL;

	for (const char *each = event; (each = strstr(each, RETURN_SUFFIX)); each++)
		if (!each[strlen(RETURN_SUFFIX) +
			  strspn(each + strlen(RETURN_SUFFIX), "_0123456789")])
			suffix = each;

	return suffix ? text_format(arena, "%.*s%s", (int)(suffix - event), event,
				    suffix + strlen(RETURN_SUFFIX))
		      : NULL;
}

struct tally *tally_new(struct arena *arena)
{
	return arena_make(arena, struct tally, .arena = arena,
			  .pairing = { .arena = arena, .most_open = MOST_OPEN_CALLS });
}

static struct counted *counts_of_event(struct tally *tally, const char *event)
{
	struct counted *counted = map_get(&tally->by_name, event);

	if (!counted) {
		counted = arena_make(tally->arena, struct counted,
				     .event = text_copy(tally->arena, event));
		*map_place(tally->arena, &tally->by_name, counted->event) = counted;
		vec_push(tally->arena, &tally->events, counted);
	}
	return counted;
}

/* A caller need not give a pid, so none is used. */
static struct call_edge edge_of(struct counted *entry, const struct sdtprobe_hit *hit)
{
	return (struct call_edge){ .pair = &entry->pair,
				   .time_ns = hit->time_ns,
				   .tid = hit->tid,
				   .flow = hit->flow,
				   .frame = hit->frame,
				   .address = hit->entry_address };
}

/*
 * Any hit that is not a return comes here. An event for which no return has been seen may not be an
 * entry at all, and must not use up the room for open calls.
 */
static void add_entry(struct tally *tally, struct counted *counted, const struct sdtprobe_hit *hit)
{
	struct call_edge start = edge_of(counted, hit);

	if (++counted->entries <= MOST_UNANSWERED || counted->is_timed)
		pairing_start(&tally->pairing, &start);
}

static void add_return(struct tally *tally, struct counted *counted, const struct sdtprobe_hit *hit)
{
	struct call_edge end = edge_of(counted, hit);
	struct open_call *call = pairing_find(&tally->pairing, &end, 0);

	counted->returns++;
	if (!call)
		return;
	count_duration(tally->arena, &counted->calls, &counted->durations,
		       hit->time_ns - MINIMUM(call->start.time_ns, hit->time_ns));
	pairing_close(&tally->pairing, call);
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
		add_return(tally, counted->entry, hit);
	else
		add_entry(tally, counted, hit);
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct counted *const *)a)->event, (*(struct counted *const *)b)->event);
}

void tally_report(struct tally *tally, sdtprobe_count_fn *each_count,
		  sdtprobe_latency_fn *each_latency, void *data)
{
	vec_sort(&tally->events, by_name);
	vec_each(each, &tally->events)
		if (each_count && (*each)->hits)
			each_count(&(struct sdtprobe_count){ (*each)->event, (*each)->hits }, data);
	vec_each(each, &tally->events) {
		struct counted *counted = *each;
		struct sdtprobe_latency latency = {
			.event = counted->event,
			.unmatched = counted->entries - counted->calls.hits,
			.unmatched_returns = counted->returns - counted->calls.hits,
		};

		if (!each_latency || !counted->is_timed)
			continue;
		describe_durations(&counted->calls, &counted->durations, &latency);
		each_latency(&latency, data);
	}
}
