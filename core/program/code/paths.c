// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds which of some instructions control can reach before any other of them, by following every
 * path until it meets one. The search goes from instruction to instruction and needs no graph. It
 * reads no jump tables, and so assumes that an indirect jump can reach any block that has no
 * other way in.
 */
#include "program/code/paths.h"

#include "program/code/calls.h"

struct search {
	const struct body *body;
	struct addresses pending;
	bool has_met_indirect_jump;
};

/*
 * Adds the blocks that nothing jumps to directly or runs into. Each is a case of a switch, or a
 * landing pad for the unwinder.
 */
static void add_unreached_blocks(const struct body *body, struct addresses *pending)
{
	bool follows_dead_end = false;
	vec_each(each, &body->instructions) {
		if (follows_dead_end && each->is_padding && !body_jumps_to(body, each->address))
			continue;
		if (follows_dead_end && !body_jumps_to(body, each->address))
			vec_push(body->arena, pending, each->address);
		follows_dead_end = !falls_through(each);
	}
}

static void add_successors(struct search *search, const struct instruction *instruction)
{
	const struct body *body = search->body;
	vaddr_t next = instruction_end(instruction);

	if (instruction->flow == FLOW_INDIRECT_JUMP && !search->has_met_indirect_jump)
		add_unreached_blocks(body, &search->pending);
	search->has_met_indirect_jump |= instruction->flow == FLOW_INDIRECT_JUMP;
	/* An unrelated block may follow a call that never returns. */
	if (falls_through(instruction) &&
	    !(instruction->flow == FLOW_CALL && body_jumps_to(body, next) &&
	      call_never_returns(body, instruction)))
		vec_push(body->arena, &search->pending, next);
	if (jumps_directly(instruction))
		vec_push(body->arena, &search->pending, instruction->target);
}

/* The instruction that starts at @address, or NULL. It is most often the one after @last. */
static const struct instruction *starting_at(const struct body *body,
					     const struct instruction *last, vaddr_t address)
{
	const struct instruction *found =
		last && last < vec_last(&body->instructions) && last[1].address == address
			? last + 1
			: body_at(body, address);

	return found && found->address == address ? found : NULL;
}

/* Follows the paths from the pending addresses, and returns the @stops at which they end. */
static struct addresses follow_paths(struct search *search, const struct addresses *stops)
{
	const struct body *body = search->body;
	const struct instruction *first = body->instructions.at, *instruction = NULL;
	SCRATCH(scratch, body->arena);
	struct visit {
		bool is_stop, is_seen;
	} *visits = arena_alloc(scratch, body->instructions.count, sizeof(*visits));
	struct addresses reached = {};
	struct map inner_places = {};

	vec_each(stop, stops) {
		const struct instruction *stopping = starting_at(body, NULL, *stop);

		if (stopping)
			visits[stopping - first].is_stop = true;
	}
	while (search->pending.count) {
		vaddr_t at = search->pending.at[--search->pending.count];
		const struct instruction *next = starting_at(body, instruction, at);
		bool is_stop = next && visits[next - first].is_stop;

		/* A jump may lead into an instruction, past a prefix, and goes on from there. */
		instruction = next ?: body_at(body, at);
		if (!instruction || (next ? visits[next - first].is_seen
					  : !set_add_number(scratch, &inner_places, at)))
			continue;
		if (next)
			visits[next - first].is_seen = true;
		if (is_stop || (!next && vec_find(stop, stops, *stop == at)))
			vec_push(body->arena, &reached, at);
		else
			add_successors(search, instruction);
	}
	return reached;
}

struct addresses first_reached_from(const struct body *body, const struct addresses *goals,
				    const struct addresses *others)
{
	struct search search = { .body = body };

	vec_each(other, others)
		if (body_at(body, *other))
			add_successors(&search, body_at(body, *other));
	vec_push(body->arena, &search.pending, body->ranges.at[0].start);
	return follow_paths(&search, goals);
}

struct addresses first_reached(const struct body *body, const struct addresses *goals)
{
	return first_reached_from(body, goals, &(struct addresses){});
}
