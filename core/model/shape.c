// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/shape.h"

struct shape shape_unavailable(struct arena *arena, const char *why)
{
	return (struct shape){ .kind = SHAPE_SCALAR, .expr = expr_unavailable(arena, why) };
}

struct shape shape_unavailable_part(struct arena *arena, const struct shape *part, const char *why)
{
	struct shape shape = shape_unavailable(arena, why);

	shape.name = part->name;
	shape.tag = part->tag;
	shape.is_default = part->is_default;
	return shape;
}

struct shape shape_rewrite(struct arena *arena, const struct shape *shape, expr_rewrite_fn *rewrite,
			   void *data)
{
	struct shape copy = *shape;
	const struct expr **exprs[] = { &copy.expr, &copy.high, &copy.length };

	for (size_t i = 0; i < ARRAY_SIZE(exprs); i++)
		if (*exprs[i])
			*exprs[i] = expr_rewrite(arena, *exprs[i], rewrite, data);
	copy.parts = (typeof(copy.parts)){};
	vec_each(part, &shape->parts)
		vec_push(arena, &copy.parts, shape_rewrite(arena, part, rewrite, data));
	return copy;
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
	if (!a || !b)
		return a == b;
	if (a->kind != b->kind || a->is_default != b->is_default || a->is_cut != b->is_cut ||
	    a->tag != b->tag || a->stride != b->stride || a->most != b->most ||
	    a->parts.count != b->parts.count || !equal(a->name, b->name) ||
	    !equal(a->word, b->word) || !is_same_display(&a->display, &b->display) ||
	    !expr_equal(a->expr, b->expr) || !expr_equal(a->high, b->high) ||
	    !expr_equal(a->length, b->length))
		return false;
	for (size_t i = 0; i < a->parts.count; i++)
		if (!shape_equal(&a->parts.at[i], &b->parts.at[i]))
			return false;
	return true;
}

void shape_add_inputs(const struct shape *shape, struct expr_inputs *inputs)
{
	const struct expr *exprs[] = { shape->expr, shape->high, shape->length };

	for (size_t i = 0; i < ARRAY_SIZE(exprs); i++)
		if (exprs[i])
			expr_add_inputs(exprs[i], inputs);
	vec_each(part, &shape->parts)
		shape_add_inputs(part, inputs);
}

bool shape_shows_a_function(const struct shape *shape)
{
	return shows_a_function(&shape->display) || shape->kind == SHAPE_BACKTRACE ||
	       vec_find(part, &shape->parts, shape_shows_a_function(part));
}
