// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the targets of a switch statement's indirect jump. On x86 the jump reads its target from a
 * table, in one of these ways:
 *
 *	jmp *TABLE(,%rax,8)			code at a fixed address: the table holds addresses
 *
 *	lea TABLE(%rip),%rcx			Go: the same
 *	jmp *(%rcx,%rax,8)
 *
 *	lea TABLE(%rip),%rcx			position-independent code: the table holds
 *	movslq (%rcx,%rax,4),%rax		distances from its own start
 *	add %rcx,%rax
 *	jmp *%rax
 *
 * The lea may have been moved far away. Nothing says how long a table is, so it is taken to end
 * at the next address that the function refers to, or at the first entry that leads to none of
 * the function's instructions.
 */
#include "program/code/jump_tables.h"

#define FARTHEST_LOAD 10   /* instructions before the jump */
#define LONGEST_TABLE 4096 /* entries */

static bool may_be_table_address(const struct reference *reference)
{
	return reference->base == NO_REGISTER &&
	       (reference->kind == REFERENCE_ADDRESS ||
		(reference->kind == REFERENCE_LOAD && reference->is_indexed));
}

/* The lowest address above @table at which another of the function's tables may begin. */
static vaddr_t next_table(const struct body *body, vaddr_t table)
{
	vaddr_t next = UINT64_MAX;

	vec_each(each, &body->instructions)
		if (may_be_table_address(&each->reference) &&
		    (vaddr_t)each->reference.value > table)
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

/*
 * The nearest indexed load before @jump with no branch or call between, which may
 * be @jump itself.
 */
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
	/*
	 * Look for the lea that sets the load's base register: backwards from the jump, and then
	 * from the function's end, since a block that runs earlier may lie later in the file.
	 */
	for (size_t back = 1; load && back < count && !targets.count; back++) {
		const struct reference *each =
			&body->instructions.at[(index + count - back) % count].reference;

		if (each->kind == REFERENCE_ADDRESS && each->base == NO_REGISTER &&
		    each->destination == load->reference.base)
			targets = read_table(body, each->value, load != jump);
	}
	return targets;
}
