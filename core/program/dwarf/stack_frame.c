// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/dwarf/stack_frame.h"

static const struct arch *arch_of(const struct stack_frame *frame)
{
	return frame->function->debuginfo->binary->arch;
}

const struct expr *frame_register(const struct stack_frame *frame, uint64_t number)
{
	return expr_register(frame->arena,
			     arch_dwarf_register(frame->arena, arch_of(frame), number));
}

static bool find_cfa_rule(const struct stack_frame *frame, struct cfa_rule *rule)
{
	/* At the entry it needs no tables, which take milliseconds to load for a kernel. */
	if (frame_is_at_entry(frame)) {
		*rule = (struct cfa_rule){ .base = arch_of(frame)->stack_pointer,
					   .offset = arch_of(frame)->entry_frame_size };
		return true;
	}
	return frames_cfa_at(frame->function->debuginfo->frames, frame->point->address, rule);
}

const struct expr *canonical_frame_address(const struct stack_frame *frame)
{
	const struct expr *sum;
	struct cfa_rule rule;

	if (!find_cfa_rule(frame, &rule))
		return expr_unavailable(frame->arena, "it is in the stack frame, and no call frame "
						      "information says where that is");
	sum = expr_offset(frame->arena, frame_register(frame, rule.base), rule.offset);
	return rule.is_indirect ? expr_load(frame->arena, sum, arch_of(frame)->word_size) : sum;
}

/*
 * clang's frame base is a bare register. In the body that is a fixed distance from the CFA, so the
 * same address can be found from the CFA anywhere else.
 */
const struct expr *settled_register(struct stack_frame *frame, int number)
{
	const struct function_copy *function = frame->function;
	struct cfa_rule here, settled;

	if (!find_cfa_rule(frame, &here))
		return frame_register(frame, number);
	if (frames_settled_cfa(function->debuginfo->frames, &function->ranges, number,
			       prologue_end_of_copy(function), &settled))
		return expr_offset(frame->arena, canonical_frame_address(frame),
				   (int64_t) - (uint64_t)settled.offset);
	/* A realigned frame has no such distance, and can be reached only once it is set up. */
	if (frame_is_at_entry(frame))
		frame->is_unstored = true;
	else if (here.base == number && here.offset == arch_of(frame)->entry_frame_size)
		return expr_unavailable(frame->arena, "its stack frame is not set up here");
	return frame_register(frame, number);
}

/* At the entry, what lies below the CFA is whatever an earlier call left there. */
void check_stored(struct stack_frame *frame, const struct expr *address)
{
	const struct arch *arch = arch_of(frame);
	struct sum sum = expr_as_sum(address);

	frame->is_unstored |= frame_is_at_entry(frame) && sum.base &&
			      sum.base->kind == EXPR_REGISTER &&
			      sum.base->reg.number == arch->stack_pointer &&
			      (sum.offset < arch->entry_frame_size || arch->has_home_area);
}
