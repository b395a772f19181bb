/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parser of C's expressions, without assignments, calls and the comma. */
#pragma once

#include "syntax/term.h"

/* The limits that the manual states. They bound all the recursion over a syntax tree. */
#define DEEPEST_EXPRESSION 32
#define MOST_TERMS 256

struct parsed_expression {
	const struct term *term;
	/*
	 * It is more than perf probe's grammar has, which is one fetch argument, or one variable
	 * with members and constant indices.
	 */
	bool is_beyond_perf;
};

/* Takes all of @text. A name among @variables is never taken for a type. */
err_t parse_expression(struct arena *arena, const char *text, const struct strings *variables,
		       struct parsed_expression *parsed);
/* The same, with strings as operands and ~ as an operator. */
err_t parse_condition_text(struct arena *arena, const char *text, const struct strings *variables,
			   struct parsed_expression *parsed);
