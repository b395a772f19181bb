// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/plan.h"

const struct shape *shape_of_plain_value(struct arena *arena, const struct value *value)
{
	const struct storage *storage = &value->storage;
	struct shape scalar = { .kind = SHAPE_SCALAR,
				.display = value->display,
				.expr = value->expr };
	struct shape whole = { .kind = SHAPE_C_STRING,
			       .expr = value->expr,
			       .most = value->max_bytes ?: USUAL_STRING_BYTES };

	if (storage->kind == STORE_BITFIELD || is_named_by_kernel(storage) ||
	    (is_string_storage(storage) && storage->count))
		return NULL;
	if (!is_string_storage(storage) && !storage->count)
		return arena_copy(arena, &scalar, sizeof(scalar));
	if (value->expr->kind != EXPR_LOAD)
		return NULL;
	if (value->display.length)
		whole.length = expr_constant(arena, value->display.length);
	if (storage->count) {
		struct expr element = *value->expr;

		element.operands[0] = expr_node(arena, .kind = EXPR_ELEMENT);
		scalar.expr = expr_copy(arena, &element);
		whole.kind = SHAPE_SEQUENCE;
		whole.length = expr_constant(arena, whole.most = storage->count);
		whole.stride = storage->size;
		vec_push(arena, &whole.parts, scalar);
	}
	return arena_copy(arena, &whole, sizeof(whole));
}

static void visit_expr(const struct expr *expr, expr_visit_fn *visit, void *data)
{
	if (!expr)
		return;
	expr_each_operand(operand, expr)
		visit_expr(*operand, visit, data);
	visit(expr, data);
}

static void visit_shape(const struct shape *shape, expr_visit_fn *visit, void *data)
{
	visit_expr(shape->expr, visit, data);
	visit_expr(shape->high, visit, data);
	visit_expr(shape->length, visit, data);
	vec_each(part, &shape->parts)
		visit_shape(part, visit, data);
}

void values_visit(const struct values *values, expr_visit_fn *visit, void *data)
{
	vec_each(value, values) {
		visit_expr(value->expr, visit, data);
		if (value->shape)
			visit_shape(value->shape, visit, data);
	}
}

static void add_kind(const struct expr *node, void *kinds)
{
	*(uint64_t *)kinds |= UINT64_C(1) << node->kind;
}

bool values_contain(const struct values *values, enum expr_kind kind)
{
	uint64_t kinds = 0;

	values_visit(values, add_kind, &kinds);
	return kinds >> kind & 1;
}

bool values_show_a_function(const struct values *values)
{
	return vec_find(value, values,
			shows_a_function(&value->display) ||
				(value->shape && shape_shows_a_function(value->shape)));
}

void value_rewrite(struct arena *arena, struct value *value, expr_rewrite_fn *rewrite, void *data)
{
	struct shape shape;

	if (value->expr)
		value->expr = expr_rewrite(arena, value->expr, rewrite, data);
	if (!value->shape)
		return;
	shape = shape_rewrite(arena, value->shape, rewrite, data);
	value->shape = arena_copy(arena, &shape, sizeof(shape));
}
