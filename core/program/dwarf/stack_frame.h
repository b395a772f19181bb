/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside dwarf/: addresses in a function's stack frame, at one instruction.
 *
 * DWARF describes the frame as it stands in the function's body. A probe may be at the entry or
 * within the prologue, where the stack pointer has yet to move and the slots are still empty. The
 * one address that stays put is the CFA, the stack pointer before the call.
 */
#pragma once

#include "program/dwarf/internal.h"

struct stack_frame {
	struct arena *arena;
	const struct code_point *point;
	const struct function_copy *function; /* out of line */
	bool is_unstored;		      /* an address was asked for that holds nothing yet */
};

static inline struct stack_frame stack_frame_at(struct arena *arena, const struct code_point *point)
{
	return (struct stack_frame){ arena, point, outermost_copy(point->copy), false };
}

static inline bool frame_is_at_entry(const struct stack_frame *frame)
{
	return frame->point->address == frame->function->entry;
}

const struct expr *canonical_frame_address(const struct stack_frame *frame);
/* What a register will hold, or held, between the prologue and the epilogue. */
const struct expr *settled_register(struct stack_frame *frame, int number);
/* Sets frame->is_unstored if the prologue has yet to store what belongs at @address. */
void check_stored(struct stack_frame *frame, const struct expr *address);
/* The register with that DWARF number, as it is at this point. */
const struct expr *frame_register(const struct stack_frame *frame, uint64_t number);
