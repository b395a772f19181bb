// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes all of a function's instructions, and answers simple questions about them.
 *
 * A function need not be in one piece: gcc moves its unlikely blocks to a cold part, f.cold, in
 * another region of the file. The parts are those that the caller knows from DWARF, and any cold
 * part that a direct jump leads to.
 */
#include "program/code/body.h"

#include "program/elf/names.h"

#define MOST_PARTS 64
#define MOST_INSTRUCTIONS ((size_t)1 << 21)

/* Adds the instructions of @range, as far as they can be decoded. */
static void decode_range(struct body *body, struct range range)
{
	struct instruction instruction;

	vec_push(body->arena, &body->ranges, range);
	for (vaddr_t at = range.start; at < range.end; at += instruction.length) {
		if (body->instructions.count == MOST_INSTRUCTIONS ||
		    !program_decode(body->program, at, &instruction)) {
			body->undecoded = body->undecoded ?: at;
			return;
		}
		vec_push(body->arena, &body->instructions, instruction);
		if (jumps_directly(&instruction))
			set_add_number(body->arena, &body->jump_targets, instruction.target);
	}
}

/*
 * Tells a cold part from another function, which a tail call jumps to in the same way. Without a
 * symbol the unwind table decides: at a function's entry the frame holds only what the call put
 * there, whereas a cold part begins with its function's frame in place.
 */
static bool is_cold_part(struct program *program, vaddr_t start)
{
	const struct symbol *symbol = symbols_function_at(program_symbols(program), start);
	enum part_kind kind;
	struct cfa_rule rule;

	if (symbol) {
		split_suffixes(symbol->name, &kind);
		return kind == PART_COLD;
	}
	return frames_cfa_at(program->frames, start, &rule) &&
	       rule.offset != program->binary->arch->entry_frame_size &&
	       vec_find(section, &program->binary->sections,
			after_prefix(section->name, ".text") &&
				start - section->header.sh_addr < section->header.sh_size);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct instruction *)a)->address,
		       ((const struct instruction *)b)->address);
}

bool body_read(struct arena *arena, struct program *program, vaddr_t address,
	       const struct ranges *known, struct body *body)
{
	const struct range *around =
		known ? vec_find(range, known, address >= range->start && address < range->end)
		      : NULL;
	struct range extent;

	*body = (struct body){ .program = program, .arena = arena };
	if (!around && !program_extent(program, address, &extent))
		return false;
	decode_range(body, around ? *around : extent);
	if (around)
		vec_each(range, known)
			if (!ranges_contain(&body->ranges, range->start) &&
			    body->ranges.count < MOST_PARTS)
				decode_range(body, *range);
	/* The list grows during this loop, so the jumps of each new part are followed too. */
	for (size_t i = 0; i < body->instructions.count && body->ranges.count < MOST_PARTS; i++) {
		const struct instruction *jump = &body->instructions.at[i];

		if (jumps_directly(jump) && !ranges_contain(&body->ranges, jump->target) &&
		    program_extent(program, jump->target, &extent) &&
		    is_cold_part(program, extent.start))
			decode_range(body, extent);
	}
	if (body->ranges.count > 1)
		vec_sort(&body->instructions, by_address);
	return true;
}

/* Past this many, finding their extents would take longer than decoding. */
#define MOST_JUMPED_TO 4

/* Adds what the bytes of @range may jump to: its cold parts, and those that it tail-calls. */
static bool add_jumped_to(struct arena *arena, struct program *program, struct range range,
			  struct ranges *ranges)
{
	struct bytes code = binary_bytes_at(program->binary, range.start);
	struct range extent;
	int64_t offset;

	code.size = MINIMUM(code.size, range.end - range.start);
	for (size_t at = 0; (at = program->binary->arch->find_long_jump(code, at, &offset));) {
		vaddr_t target = range.start + offset;

		if (ranges_contain(ranges, target) || !binary_is_code(program->binary, target) ||
		    !program_extent(program, target, &extent))
			continue;
		if (ranges->count > MOST_JUMPED_TO)
			return false;
		vec_push(arena, ranges, extent);
	}
	return true;
}

bool body_may_jump_to(struct program *program, vaddr_t entry, const struct ranges *known)
{
	SCRATCH(scratch, program->arena);
	struct ranges ranges = {};
	struct range extent;
	size_t own_count;

	if (!program->binary->arch->find_long_jump || !program_extent(program, entry, &extent))
		return true;
	if (known)
		vec_each(range, known)
			vec_push(scratch, &ranges, *range);
	if (!ranges_contain(&ranges, entry))
		vec_push(scratch, &ranges, extent);
	own_count = ranges.count;
	for (size_t i = 0; i < ranges.count; i++)
		if (program_may_jump_to(program, ranges.at[i], entry) ||
		    ((i < own_count || is_cold_part(program, ranges.at[i].start)) &&
		     !add_jumped_to(scratch, program, ranges.at[i], &ranges)))
			return true;
	return false;
}

const struct instruction *body_at(const struct body *body, vaddr_t address)
{
	size_t after = vec_partition(each, &body->instructions, each->address <= address);

	if (!after || address >= instruction_end(&body->instructions.at[after - 1]))
		return NULL;
	return &body->instructions.at[after - 1];
}

bool body_jumps_to(const struct body *body, vaddr_t address)
{
	return map_get_number(&body->jump_targets, address);
}

bool body_fills_later(const struct body *body, vaddr_t address, int base, int64_t offset,
		      uint64_t size)
{
	struct map stored = {};

	for (const struct instruction *each = body_at(body, body->ranges.at[0].start);
	     each && each->flow == FLOW_NEXT; each = body_at(body, instruction_end(each))) {
		const struct reference *store = &each->reference;

		if (store->kind == REFERENCE_STORE && store->base == base &&
		    (uint64_t)store->value - offset < size &&
		    set_add_number(body->arena, &stored, store->value) && each->address >= address)
			return true;
	}
	return false;
}

/*
 * Whether the code at @start has the shape of Go's call of runtime.morestack: it calls something
 * and then jumps back to the function's entry. The callee's name is not checked.
 */
static bool calls_morestack(const struct body *body, vaddr_t start, vaddr_t entry)
{
	const struct instruction *each = body_at(body, start);
	bool calls = false;

	for (; each && (each->flow == FLOW_NEXT || each->flow == FLOW_CALL);
	     each = body_at(body, instruction_end(each)))
		calls |= each->flow == FLOW_CALL;
	return calls && each && each->flow == FLOW_JUMP && each->target == entry;
}

#define LONGEST_STACK_CHECK 10 /* instructions */

vaddr_t body_after_stack_check(const struct body *body, vaddr_t entry)
{
	const struct instruction *each = body_at(body, entry);
	vaddr_t after = entry;

	for (int i = 0; each && i < LONGEST_STACK_CHECK; i++) {
		if (each->flow == FLOW_BRANCH && calls_morestack(body, each->target, entry))
			after = instruction_end(each);
		else if (each->flow == FLOW_BRANCH &&
			 calls_morestack(body, instruction_end(each), entry))
			return each->target;
		else if (each->flow != FLOW_NEXT)
			break;
		each = body_at(body, instruction_end(each));
	}
	return after;
}
