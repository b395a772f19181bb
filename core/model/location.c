// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/location.h"

const struct expr *location_word(struct arena *arena, const struct location *location,
				 unsigned int word_size)
{
	return location->kind == LOCATION_MEMORY ? expr_load(arena, location->expr, word_size)
						 : location->expr;
}

/* What a chain of offsets and loads starts from, or NULL for a constant. */
static const struct expr *root_of(const struct expr *expr)
{
	const struct expr *base = expr_as_sum(expr).base;

	return base && base->kind == EXPR_LOAD ? root_of(base->operands[0]) : base;
}

static const struct expr *whole_of(const struct location *location)
{
	return location->kind == LOCATION_VALUE ? expr_without_bits(location->expr)
						: location->expr;
}

bool location_is_plain(const struct location *location)
{
	const struct expr *root;

	if (!location->expr)
		return location->kind != LOCATION_MISSING;
	/* A sum that is then shifted is arithmetic, and no longer a part of a word. */
	if (location->expr->kind == EXPR_BITS && location->expr->shift &&
	    expr_as_sum(location->expr->operands[0]).offset)
		return false;
	root = root_of(whole_of(location));
	return !root || root->kind == EXPR_LINK_ADDRESS || root->kind == EXPR_RESULT ||
	       (root->kind == EXPR_REGISTER && root->reg.kind == REGISTER_GENERAL);
}

struct sum location_sum(const struct location *location)
{
	return location->expr && location_is_plain(location) ? expr_as_sum(whole_of(location))
							     : (struct sum){};
}

static int register_number(const struct expr *expr)
{
	return expr && expr->kind == EXPR_REGISTER ? expr->reg.number : NO_REGISTER;
}

int location_register(const struct location *location)
{
	return register_number(location_sum(location).base);
}

int location_root_register(const struct location *location)
{
	const struct expr *base = location_sum(location).base;

	return register_number(base ? root_of(base) : NULL);
}

struct location location_overruled(struct arena *arena, struct location location, const char *why)
{
	if (location_is_plain(&location))
		return location_missing(why);
	if (location.kind == LOCATION_MISSING)
		return location;
	return location_value(expr_opaque(arena, location.expr, expr_unavailable(arena, why)));
}
