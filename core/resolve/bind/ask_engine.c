// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/ask_engine.h"

/* NULL if the engine can work out an expression of that form. */
static const char *refusal_of(struct arena *arena, const struct engine *engine,
			      const struct expr *expr, bool is_marker_operand)
{
	struct capture capture = { .value = &(struct value){ .expr = expr },
				   .is_marker_operand = is_marker_operand };
	err_t error = engine->check_capture(engine, &capture);

	return error ? error_text(arena, error) : NULL;
}

static void limit(struct arena *arena, const struct engine *engine, struct location *location,
		  bool is_marker_operand)
{
	const struct expr *address = location->expr;
	const char *why;

	vec_each(piece, &location->pieces)
		limit(arena, engine, &piece->location, is_marker_operand);
	if (location->pointee)
		limit(arena, engine, &location->pointee->location, is_marker_operand);
	if (!address)
		return;
	/* A value that cannot be recorded, such as %di + 8, may still be a pointer to follow. */
	if (location->kind == LOCATION_VALUE && !address->shift)
		address = expr_without_bits(address);
	why = refusal_of(arena, engine, expr_load(arena, address, 1), is_marker_operand);
	if (why && location->kind == LOCATION_VALUE)
		why = refusal_of(arena, engine, location->expr, is_marker_operand);
	if (why)
		*location = location_missing(why);
}

void limit_to_engine(struct arena *arena, const struct engine *engine, struct location *location)
{
	limit(arena, engine, location, false);
}

void limit_operand_to_engine(struct arena *arena, const struct engine *engine,
			     struct location *location)
{
	limit(arena, engine, location, true);
}

const char *why_uncapturable(struct arena *arena, const struct engine *engine,
			     const struct location *location, const struct type *type)
{
	const char *why = NULL;

	switch (location->kind) {
	case LOCATION_MISSING:
		if (location->pointee && type_is_indirect(type) &&
		    !why_uncapturable(arena, engine, &location->pointee->location,
				      type_inner(type)))
			return "it is optimised out, but what it points to can be shown, with *";
		return location->why;
	case LOCATION_UNSTORED:
		return WHY_UNSTORED;
	case LOCATION_VALUE:
		if (type_is_indirect(type))
			return NULL;
		return refusal_of(arena, engine, location->expr, false);
	case LOCATION_PIECES:
		vec_each(piece, &location->pieces) {
			why = why_uncapturable(arena, engine, &piece->location, type);
			if (!why)
				break;
		}
		return why;
	default:
		return NULL;
	}
}
