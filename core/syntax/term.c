// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/term.h"

#define LONGEST_EXCERPT 16

const struct term *term_root(const struct term *term)
{
	while (term->operand)
		term = term->operand;
	return term;
}

const struct term *term_first_step(const struct term *term)
{
	while (term->operand && term->operand->operand)
		term = term->operand;
	return is_step(term) ? term : NULL;
}

bool term_mentions(const struct term *term, enum term_kind kind)
{
	return term && (term->kind == kind || term_mentions(term->operand, kind) ||
			term_mentions(term->second, kind) || term_mentions(term->third, kind));
}

err_t at_column(err_t error, unsigned int column, const char *rest)
{
	if (!*rest)
		return with_context(error, "column %u, at the end", column);
	return with_context(error, "column %u, at '%.*s%s'", column, LONGEST_EXCERPT, rest,
			    strlen(rest) > LONGEST_EXCERPT ? "..." : "");
}
