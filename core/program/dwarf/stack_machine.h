/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside dwarf/: the stack of a DWARF expression, and the operations that need nothing but the
 * stack. evaluate.c has those that read the machine, and those that say what the result means.
 */
#pragma once

#include "model/arithmetic.h"
#include "program/dwarf/internal.h"

#define STACK_DEPTH 16
#define MALFORMED "its location is malformed"

/*
 * An entry has a base type, or DWARF's generic type: an integer as wide as an address, which each
 * operation takes as signed or not. That is written as a type of 0 bits. Its upper bits on a 32-bit
 * machine are left as they fall, so that an address stays a plain sum.
 */
struct stack_machine {
	struct arena *arena;
	Dwarf_Attribute *attribute; /* that holds the expression */
	unsigned int word_bits;
	bool big_endian, is_from_gcc;
	bool is_stuck; /* on an operation that has no node, or past the stack's depth */
	struct number stack[STACK_DEPTH];
	size_t depth;
};

void machine_push(struct stack_machine *machine, const struct expr *generic);
/* Pushes @bits as a number of the base type that @op names. */
void machine_push_typed(struct stack_machine *machine, const Dwarf_Op *op, const struct expr *bits);
/* An empty stack gives an unavailable node. */
const struct expr *machine_pop(struct stack_machine *machine);
/* The same, as 1 if it is not zero, and else 0. */
const struct expr *machine_pop_truth(struct stack_machine *machine);
/* Any other operation than those of this file leaves the machine stuck. */
void machine_apply(struct stack_machine *machine, const Dwarf_Op *op);
