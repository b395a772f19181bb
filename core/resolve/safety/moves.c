// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/safety/moves.h"

#include "resolve/place/outline.h"

#define FARTHEST_MOVE 32
#define X86_PAGE_SIZE 4096

struct needs needs_of(const struct spot *spot, const struct values *values)
{
	const struct arch *arch = spot->target->arch;
	uint64_t counter = arch->program_counter >= 0 && arch->program_counter < 64
				   ? UINT64_C(1) << arch->program_counter
				   : 0;
	struct expr_inputs inputs = {};

	/*
	 * Its values are read at the return. Here the kernel only has to find the return address.
	 */
	if (spot->kind == SPOT_RETURN)
		return (struct needs){ .registers = UINT64_C(1) << arch->stack_pointer };
	vec_each(value, values) {
		if (value->expr)
			expr_add_inputs(value->expr, &inputs);
		if (value->shape)
			shape_add_inputs(value->shape, &inputs);
	}
	return (struct needs){ .registers = inputs.registers & ~counter,
			       .memory = inputs.reads_memory,
			       .is_exact =
				       inputs.has_other_register || (inputs.registers & counter) };
}

bool instruction_disturbs(const struct instruction *passed, const struct needs *needs)
{
	if (passed->flow == FLOW_JUMP)
		return needs->is_exact;
	return needs->is_exact || (passed->may_write & needs->registers) ||
	       (needs->memory && passed->may_write_memory && !passed->is_comparison) ||
	       (needs->registers && passed->flow == FLOW_CALL);
}

err_t refuse_as_unsafe(struct resolver *resolver, const struct spot *spot, const char *why)
{
	return with_unsafe_hint(resolver,
				fail(SDTPROBE_EUNSAFE, "cannot probe %s: %s",
				     spot_describe(resolver->arena, spot), why),
				"places it all the same");
}

static bool is_wide_nop(const struct instruction *instruction)
{
	return instruction->hazard == HAZARD_NOP5 || instruction->hazard == HAZARD_NOP10;
}

/* A definition made offline keeps off 10-byte nops, which most kernels would not enable. */
static bool suits_running_kernel(struct resolver *resolver, const struct instruction *instruction)
{
	if (!is_wide_nop(instruction))
		return !instruction->hazard;
	if (!resolver->rewritten_nop)
		resolver->rewritten_nop = running_kernel_rewrites(resolver->arena);
	if (instruction->hazard == HAZARD_NOP5)
		return resolver->rewritten_nop != REWRITES_NOP5;
	return resolver->rewritten_nop == REWRITES_NOP10 && !resolver->context->opts.offline &&
	       instruction->address % X86_PAGE_SIZE + instruction->length <= X86_PAGE_SIZE;
}

/*
 * A definition made offline may be taken to any kernel. And a rewritten 10-byte nop has the program
 * make a system call, which it may not be allowed.
 */
static bool is_better_avoided(struct resolver *resolver, const struct instruction *instruction)
{
	if (instruction->hazard == HAZARD_NOP5 && !resolver->context->opts.offline)
		return !suits_running_kernel(resolver, instruction);
	return instruction->hazard;
}

/* Completes "the instruction there is one that". */
static const char *verdict_on(enum hazard hazard)
{
	static const char *const verdicts[] = {
		[HAZARD_REFUSED] = "the kernel refuses to probe",
		[HAZARD_SKIPPED] = "the kernel would skip",
		[HAZARD_RELOCATED] = "the kernel would fail to relocate",
		[HAZARD_NOP5] = "some kernels turn into a call that overwrites the red zone",
		[HAZARD_NOP10] = "most kernels refuse to probe",
	};

	return verdicts[hazard];
}

static bool others_jump_past(const struct body *body, const struct instruction *passed)
{
	if (!jumps_to_next(passed))
		return body_jumps_to(body, instruction_end(passed));
	return vec_find(other, &body->instructions,
			other != passed && jumps_directly(other) &&
				other->target == passed->target);
}

/* Why the probe cannot move from @passed to the next instruction, or NULL. */
static const char *obstacle(const struct body *body, const struct instruction *passed,
			    const struct needs *needs)
{
	if ((passed->flow != FLOW_NEXT && !jumps_to_next(passed)) ||
	    !body_at(body, instruction_end(passed)))
		return "its basic block ends there";
	if (others_jump_past(body, passed))
		return "jumps lead to the next one";
	/*
	 * Padding aligns the target of a jump, and one through a table does not show where it
	 * leads.
	 */
	if (is_wide_nop(passed) && passed->address != body->ranges.at[0].start &&
	    vec_find(other, &body->instructions, other->flow == FLOW_INDIRECT_JUMP))
		return "an indirect jump may lead to the next one";
	if (instruction_disturbs(passed, needs))
		return "the arguments may have changed by the next one";
	return NULL;
}

static void mention_other_kernels(struct resolver *resolver, const struct spot *spot,
				  const struct instruction *instruction)
{
	if (instruction->hazard && resolver->context->opts.offline)
		remark_on_site(resolver, SDTPROBE_NOTE, "other kernels",
			       "the probe at %s suits the running kernel, but is on an instruction "
			       "that %s",
			       spot_describe(resolver->arena, spot),
			       verdict_on(instruction->hazard));
}

/* The nearest instruction of the spot's basic block, in one direction, that will do. */
static vaddr_t search_block(struct resolver *resolver, const struct graph *graph,
			    const struct spot *spot, const struct needs *needs, int direction,
			    const struct map *taken)
{
	const struct block *block = graph_block_at(graph, spot->address);
	const struct instruction *at = body_at(&graph->body, spot->address);

	for (int steps = 0; block && steps < FARTHEST_MOVE; steps++) {
		const struct instruction *passed;

		if (at == (direction > 0 ? block->last : block->first))
			break;
		passed = direction > 0 ? at : at - 1;
		if (passed->flow != FLOW_NEXT || instruction_disturbs(passed, needs))
			break;
		at += direction;
		if (!is_better_avoided(resolver, at) && !map_get_number(taken, at->address))
			return at->address;
	}
	return 0;
}

bool step_to_free_address(struct resolver *resolver, struct spot *spot, const struct needs *needs,
			  const struct map *taken)
{
	SCRATCH(scratch, resolver->arena);
	struct outline outline;
	vaddr_t address;

	if (!spot_is_within_function(spot) || !spot->copy || spot->target->kind->patches_own_code)
		return false;
	if (!outline_read(resolver, scratch, spot->target, outermost_copy(spot->copy), &outline))
		return false;
	address = search_block(resolver, &outline.graph, spot, needs, 1, taken)
			  ?: search_block(resolver, &outline.graph, spot, needs, -1, taken);
	spot->address = address ?: spot->address;
	return address;
}

enum approach_effect approach_effect(const struct spot *spot, const struct needs *needs)
{
	struct instruction passed;

	if (!needs->registers && !needs->memory && !needs->is_exact)
		return KEEPS_VALUES;
	if (spot->start.is_far ||
	    !program_decode(spot->target->program, spot->start.approach, &passed))
		return CHANGES_VALUES;
	if (!instruction_disturbs(&passed, needs))
		return KEEPS_VALUES;
	/*
	 * Before a line, that instruction may be the previous statement, and so change a variable.
	 * Before an inlined call it can only be putting an argument into its register.
	 */
	return spot->kind == SPOT_INLINED && passed.flow == FLOW_NEXT && !passed.may_write_memory
		       ? MOVES_REGISTERS
		       : CHANGES_VALUES;
}

/* Padding that is a block by itself has no instruction that runs as often. */
static err_t step_past_padding(struct resolver *resolver, struct spot *spot,
			       const struct needs *needs, const struct body *body)
{
	const struct instruction *next = body_at(body, spot->address);
	const char *asked = spot_describe(resolver->arena, spot);

	while (next && next->is_padding)
		next = body_at(body, instruction_end(next));
	if (!next)
		return refuse_as_unsafe(resolver, spot, "it is padding at its function's end");
	remark_on_site(
		resolver, SDTPROBE_WARNING, "padding",
		"the count may be too high: the padding at %s cannot be probed, and jumps lead "
		"to what follows, as in a loop",
		asked);
	spot->address = next->address;
	return step_past_hazard(resolver, spot, needs, next);
}

err_t step_past_hazard(struct resolver *resolver, struct spot *spot, const struct needs *needs,
		       const struct instruction *first)
{
	const char *asked, *why = "its function's extent is not known";
	const struct instruction *each = NULL, *resort;
	SCRATCH(scratch, resolver->arena);
	struct body body = {};

	if (!is_better_avoided(resolver, first))
		return NULL;
	asked = spot_describe(resolver->arena, spot);
	/* Where the way is blocked, a nop that this machine's kernel takes is the last resort. */
	resort = suits_running_kernel(resolver, first) ? first : NULL;
	if (spot_body(scratch, spot, &body))
		each = body_at(&body, spot->address);
	for (int steps = 0; each && is_better_avoided(resolver, each); steps++) {
		if (!resort && suits_running_kernel(resolver, each))
			resort = each;
		why = steps < FARTHEST_MOVE ? obstacle(&body, each, needs) : "many more follow";
		each = why ? NULL : body_at(&body, instruction_end(each));
	}
	if (each) {
		spot->address = each->address;
	} else if (!step_to_free_address(resolver, spot, needs, &(struct map){})) {
		if (!resort && first->is_padding && spot_is_within_function(spot))
			return step_past_padding(resolver, spot, needs, &body);
		if (!resort)
			return refuse_as_unsafe(
				resolver, spot,
				text_format(scratch, "the instruction there is one that %s, and %s",
					    verdict_on(first->hazard), why));
		spot->address = resort->address;
		mention_other_kernels(resolver, spot, resort);
	}
	if (spot->address != first->address)
		remark(resolver, SDTPROBE_DETAIL,
		       "moved from %s to %s, past an instruction that %s", asked,
		       spot_describe(resolver->arena, spot), verdict_on(first->hazard));
	return NULL;
}

err_t check_cached_instruction(struct resolver *resolver, const struct spot *spot,
			       const struct instruction *instruction)
{
	if (!suits_running_kernel(resolver, instruction))
		return refuse_as_unsafe(resolver, spot,
					text_format(resolver->arena,
						    "the cache has it on an instruction that %s",
						    verdict_on(instruction->hazard)));
	mention_other_kernels(resolver, spot, instruction);
	return NULL;
}
