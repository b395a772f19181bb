// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/term.h"

#include "base/text.h"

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

bool term_needs_end(const struct term *term)
{
	return term && (term->moment == AT_END || term->kind == TERM_RETVAL ||
			term->kind == TERM_DURATION || term_needs_end(term->operand) ||
			term_needs_end(term->second) || term_needs_end(term->third));
}

bool term_equal(const struct term *a, const struct term *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && a->number == b->number && equal(a->name, b->name) &&
	       equal(a->type.name, b->type.name) && a->type.pointers == b->type.pointers &&
	       term_equal(a->operand, b->operand) && term_equal(a->second, b->second) &&
	       term_equal(a->third, b->third);
}

const struct term *term_at(struct arena *arena, const struct term *term, enum moment moment)
{
	struct term copy = *term;

	copy.moment = moment;
	return arena_copy(arena, &copy, sizeof(copy));
}

err_t at_column(err_t error, unsigned int column, const char *rest)
{
	if (!*rest)
		return with_context(error, "column %u, at the end", column);
	return with_context(error, "column %u, at '%.*s%s'", column, LONGEST_EXCERPT, rest,
			    strlen(rest) > LONGEST_EXCERPT ? "..." : "");
}
