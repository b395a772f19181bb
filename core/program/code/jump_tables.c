// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A switch reads its target from a table, in one of these ways:
 *
 *	jmp *TABLE(,%rax,8)			fixed code: the table holds addresses
 *
 *	lea TABLE(%rip),%rcx			Go: the same
 *	jmp *(%rcx,%rax,8)
 *
 *	lea TABLE(%rip),%rcx			position-independent code: it holds
 *	movslq (%rcx,%rax,4),%rax		distances from the table
 *	add %rcx,%rax
 *	jmp *%rax
 *
 * The lea may have been moved far away. Nothing says how long a table is, so it ends where the
 * function's next table begins, or with an entry that leads to none of its instructions.
 */
#include "program/code/jump_tables.h"

#define FARTHEST_LOAD 10
#define LONGEST_TABLE 4096

static bool is_fixed_address(const struct reference *reference)
{
	return reference->base == NO_REGISTER &&
	       (reference->kind == REFERENCE_ADDRESS ||
		(reference->kind == REFERENCE_LOAD && reference->is_indexed));
}

static vaddr_t next_table(const struct body *body, vaddr_t table)
{
	vaddr_t next = UINT64_MAX;

	vec_each(each, &body->instructions)
		if (is_fixed_address(&each->reference) && (vaddr_t)each->reference.value > table)
			next = MINIMUM(next, (vaddr_t)each->reference.value);
	return next;
}

static struct addresses read_table(const struct body *body, vaddr_t table, bool holds_distances)
{
	const struct binary *binary = body->program->binary;
	struct reader reader = binary_reader(binary, binary_bytes_at(binary, table));
	size_t size = holds_distances ? 4 : binary->machine.word_size;
	uint64_t room = (next_table(body, table) - table) / size;
	struct addresses targets = {};

	while (targets.count < MINIMUM(room, LONGEST_TABLE)) {
		uint64_t entry = read_number(&reader, size);
		vaddr_t target = holds_distances ? table + sign_extend(entry, 32) : entry;
		const struct instruction *there = body_at(body, target);

		/* A case that cannot happen may lead to the function's very end. */
		if (reader.overrun ||
		    !(there ? there->address == target
			    : vec_find(range, &body->ranges, range->end == target) != NULL))
			break;
		vec_push(body->arena, &targets, target);
	}
	return targets;
}

static const struct instruction *table_load(const struct body *body, const struct instruction *jump)
{
	size_t index = jump - body->instructions.at;

	for (size_t back = 0; back <= MINIMUM(index, FARTHEST_LOAD); back++) {
		const struct instruction *each = jump - back;

		if (back && each->flow != FLOW_NEXT)
			break;
		if (each->reference.kind == REFERENCE_LOAD && each->reference.is_indexed)
			return each;
	}
	return NULL;
}

struct addresses jump_table_targets(const struct body *body, const struct instruction *jump)
{
	const struct instruction *load = table_load(body, jump);
	size_t count = body->instructions.count, index = jump - body->instructions.at;
	struct addresses targets = {};

	if (load && load->reference.base == NO_REGISTER)
		return read_table(body, load->reference.value, false);
	/* Backwards from the jump, and then from the function's end. */
	for (size_t back = 1; load && back < count && !targets.count; back++) {
		const struct reference *each =
			&body->instructions.at[(index + count - back) % count].reference;

		if (each->kind == REFERENCE_ADDRESS && each->base == NO_REGISTER &&
		    each->destination == load->reference.base)
			targets = read_table(body, each->value, load != jump);
	}
	return targets;
}
