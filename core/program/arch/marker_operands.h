/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of an SDT marker: SIZE@OPERAND, in the syntax of the architecture's assembler. */
#pragma once

#include "model/location.h"
#include "program/arch/arch.h"

struct marker_operand {
	const char *text;
	unsigned int size;
	bool is_signed, is_float;
	/* With a symbol, its link-time address is yet to be added to the location's expression. */
	const char *symbol;
	bool may_be_hidden; /* by a static of the same name, whose symbol was stripped */
	struct location location;
};

struct marker_operands VEC(struct marker_operand);

/* Never fails: what cannot be understood gets a missing location. */
struct marker_operands parse_marker_operands(struct arena *arena, const struct arch *arch,
					     const char *text);
