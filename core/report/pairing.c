// SPDX-License-Identifier: LGPL-2.1-or-later
/*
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
 * The two ends of a span are in different frames, so a thread's spans are one such list. One that
 * starts in the same frame as the latest is taken to follow it, and any other to be within it.
 *
 * engine/bpf/calls.c pairs by the same rules.
 */
#include "report/pairing.h"

/* After this many returns in a row that fit no entry's address, addresses are no longer used. */
#define MOST_ADDRESS_MISSES 64

/* The open calls of one thread or goroutine. */
struct flow_calls {
	TAILQ_ENTRY(flow_calls) link;
	struct open_call *oldest, *newest;
	struct flow_calls *next_free;
};

/* A goroutine's address means something only within its process. */
static uint64_t flow_key(const struct call_edge *edge)
{
	return edge->flow ? pair_key(edge->flow, edge->pid) : (uint64_t)edge->tid;
}

static uint64_t key_of(const struct call_edge *edge)
{
	return pair_key(pair_key(flow_key(edge), (uintptr_t)edge->pair),
			edge->pair->rules.is_span ? 0 : edge->frame);
}

static void leave_flow(struct pairing *pairing, struct open_call *call)
{
	struct flow_calls *flow = call->flow;

	*(call->older ? &call->older->newer : &flow->oldest) = call->newer;
	*(call->newer ? &call->newer->older : &flow->newest) = call->older;
	if (flow->oldest)
		return;
	map_remove_number(&pairing->by_flow, flow_key(&call->start));
	TAILQ_REMOVE(&pairing->flows, flow, link);
	flow->next_free = pairing->free_flows;
	pairing->free_flows = flow;
}

void pairing_close(struct pairing *pairing, struct open_call *call)
{
	uint64_t key = key_of(&call->start);
	struct open_call *inner = map_get_number(&pairing->by_key, key);

	if (inner != call) {
		while (inner->outer != call)
			inner = inner->outer;
		inner->outer = call->outer;
	} else if (call->outer) {
		*map_place_number(pairing->arena, &pairing->by_key, key) = call->outer;
	} else {
		map_remove_number(&pairing->by_key, key);
	}
	leave_flow(pairing, call);
	call->outer = pairing->free_calls;
	pairing->free_calls = call;
	pairing->open_count--;
}

static void give_up(struct pairing *pairing, struct open_call *call)
{
	if (pairing->give_up)
		pairing->give_up(call, pairing->data);
	pairing_close(pairing, call);
}

/*
 * If the frame has an open call already, either tail calls led here, and all of them will return at
 * once, or an exception or a longjmp ended it.
 */
static bool is_ended_by(const struct open_call *call, const struct call_edge *start)
{
	const struct pair_rules *rules = &start->pair->rules;

	if (rules->is_span)
		return (start->frame && call->start.frame == start->frame) ||
		       call->level == MOST_PENDING_RETURNS - 1;
	return start->frame && (rules->is_superseded || call->is_overdue ||
				call->level == MOST_PENDING_RETURNS - 1);
}

/* Stacks grow down. A span's frame may return while it goes on. */
static bool is_deeper(const struct open_call *call, const struct call_edge *start)
{
	const struct call_edge *old = &call->start;

	return old->frame && !old->pair->rules.is_span &&
	       (old->frame < start->frame ||
		(old->frame == start->frame && old->pair->rules.is_superseded));
}

static void give_up_before(struct pairing *pairing, const struct call_edge *start)
{
	struct flow_calls *flow;
	struct open_call *call;

	while ((call = map_get_number(&pairing->by_key, key_of(start))) &&
	       is_ended_by(call, start)) {
		give_up(pairing, call);
		if (start->pair->rules.is_span)
			break;
	}
	while (start->pair->ends_deeper &&
	       (flow = map_get_number(&pairing->by_flow, flow_key(start))) &&
	       is_deeper(flow->newest, start))
		give_up(pairing, flow->newest);
	if (pairing->open_count == pairing->most_open)
		give_up(pairing, TAILQ_FIRST(&pairing->flows)->oldest);
}

static struct flow_calls *flow_of(struct pairing *pairing, const struct call_edge *start)
{
	struct flow_calls *flow = map_get_number(&pairing->by_flow, flow_key(start));

	if (flow)
		return flow;
	flow = pairing->free_flows ?: arena_alloc(pairing->arena, 1, sizeof(*flow));
	pairing->free_flows = flow->next_free;
	*map_place_number(pairing->arena, &pairing->by_flow, flow_key(start)) = flow;
	if (TAILQ_EMPTY(&pairing->flows))
		TAILQ_INIT(&pairing->flows);
	TAILQ_INSERT_TAIL(&pairing->flows, flow, link);
	return flow;
}

struct open_call *pairing_start(struct pairing *pairing, const struct call_edge *start)
{
	struct open_call *call, **innermost;
	struct flow_calls *flow;

	give_up_before(pairing, start);
	call = pairing->free_calls ?: arena_alloc(pairing->arena, 1, sizeof(*call));
	pairing->free_calls = call->outer;
	innermost = (struct open_call **)map_place_number(pairing->arena, &pairing->by_key,
							  key_of(start));
	flow = flow_of(pairing, start);
	*call = (struct open_call){ .start = *start,
				    .older = flow->newest,
				    .flow = flow,
				    .outer = *innermost,
				    .level = *innermost ? (*innermost)->level + 1 : 0 };
	*(call->older ? &call->older->newer : &flow->oldest) = call;
	pairing->open_count++;
	return *innermost = flow->newest = call;
}

/*
 * A recording has no frames, but the entries of inlined copies, which have no return, are at other
 * addresses than the function's. If none fits, as when the entry's probe is past the prologue, the
 * innermost is taken. Such searches are in vain every time, so they are given up after a while.
 */
static struct open_call *find_by_address(struct open_call *innermost, const struct call_edge *end)
{
	struct pair *pair = end->pair;
	struct open_call *call =
		end->address && pair->address_misses < MOST_ADDRESS_MISSES ? innermost : NULL;

	while (call && call->start.address != end->address)
		call = call->outer;
	pair->address_misses = call ? 0 : MINIMUM(pair->address_misses + 1, MOST_ADDRESS_MISSES);
	return call ?: innermost;
}

struct open_call *pairing_find(struct pairing *pairing, const struct call_edge *end,
			       uint64_t started_ns)
{
	struct open_call *innermost = map_get_number(&pairing->by_key, key_of(end)),
			 *call = innermost;

	while (call && started_ns && call->start.time_ns != started_ns)
		call = call->outer;
	if (!call)
		return NULL;
	call = started_ns ? call : find_by_address(innermost, end);
	while ((innermost = map_get_number(&pairing->by_key, key_of(end))) != call)
		give_up(pairing, innermost);
	for (struct open_call *outer = call->outer; outer && end->frame; outer = outer->outer)
		outer->is_overdue = true;
	for (struct open_call *inner = call->flow->newest, *next;
	     end->pair->ends_inner && inner != call; inner = next) {
		next = inner->older;
		if (inner->start.pair->ends_inner)
			give_up(pairing, inner);
	}
	return call;
}

void pairing_give_up(struct pairing *pairing,
		     bool (*test)(const struct call_edge *start, void *data), void *data)
{
	for (struct flow_calls *flow = TAILQ_FIRST(&pairing->flows), *next; flow; flow = next) {
		next = TAILQ_NEXT(flow, link);
		if (test(&flow->oldest->start, data))
			while (flow->oldest)
				give_up(pairing, flow->oldest);
	}
}
