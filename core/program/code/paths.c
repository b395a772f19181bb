// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/code/paths.h"

#include "program/code/calls.h"

struct search {
	const struct body *body;
	struct addresses pending;
	bool met_switch;
};

/* What nothing leads to directly is a case of a switch, or is for the unwinder. */
static void add_cut_off_blocks(const struct body *body, struct addresses *pending)
{
	bool is_cut_off = false;
	vec_each(each, &body->instructions) {
		if (is_cut_off && each->is_padding && !body_jumps_to(body, each->address))
			continue;
		if (is_cut_off && !body_jumps_to(body, each->address))
			vec_push(body->arena, pending, each->address);
		is_cut_off = !falls_through(each);
	}
}

static void add_successors(struct search *search, const struct instruction *instruction)
{
	const struct body *body = search->body;
	vaddr_t next = instruction_end(instruction);

	if (instruction->flow == FLOW_INDIRECT_JUMP && !search->met_switch)
		add_cut_off_blocks(body, &search->pending);
	search->met_switch |= instruction->flow == FLOW_INDIRECT_JUMP;
	/* An unrelated block may follow a call that never returns. */
	if (falls_through(instruction) &&
	    !(instruction->flow == FLOW_CALL && body_jumps_to(body, next) &&
	      call_never_returns(body, instruction)))
		vec_push(body->arena, &search->pending, next);
	if (jumps_directly(instruction))
		vec_push(body->arena, &search->pending, instruction->target);
}

static struct addresses follow(struct search *search, const struct addresses *marks)
{
	const struct body *body = search->body;
	struct map marked = {}, seen = {};
	struct addresses reached = {};

	vec_each(mark, marks)
		set_add_number(body->arena, &marked, *mark);
	while (search->pending.count) {
		vaddr_t at = search->pending.at[--search->pending.count];
		const struct instruction *instruction = body_at(body, at);

		if (!instruction || !set_add_number(body->arena, &seen, at))
			continue;
		if (map_get_number(&marked, at))
			vec_push(body->arena, &reached, at);
		else
			add_successors(search, instruction);
	}
	return reached;
}

struct addresses first_reached_from(const struct body *body, const struct addresses *marks,
				    const struct addresses *others)
{
	struct search search = { .body = body };

	vec_each(other, others)
		if (body_at(body, *other))
			add_successors(&search, body_at(body, *other));
	vec_push(body->arena, &search.pending, body->ranges.at[0].start);
	return follow(&search, marks);
}

struct addresses first_reached(const struct body *body, const struct addresses *marks)
{
	return first_reached_from(body, marks, &(struct addresses){});
}
