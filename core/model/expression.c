// SPDX-License-Identifier: LGPL-2.1-or-later
/* Building, folding and inspecting expression trees. */
#include "model/expression.h"

const struct expr *expr_copy(struct arena *arena, const struct expr *node)
{
	struct expr *copy = arena_copy(arena, node, sizeof(*node));

	copy->node_count = 1;
	expr_each_operand(operand, node)
		copy->node_count += (*operand)->node_count;
	if (copy->node_count > MOST_EXPR_NODES)
		*copy = (struct expr){ .kind = EXPR_OPAQUE, .node_count = 1 };
	return copy;
}

const struct expr *expr_constant(struct arena *arena, int64_t number)
{
	return expr_node(arena, .kind = EXPR_CONSTANT, .number = number);
}

const struct expr *expr_register(struct arena *arena, struct machine_register reg)
{
	return expr_node(arena, .kind = EXPR_REGISTER, .reg = reg);
}

const struct expr *expr_link_address(struct arena *arena, uint64_t address)
{
	return expr_node(arena, .kind = EXPR_LINK_ADDRESS, .number = (int64_t)address);
}

const struct expr *expr_unavailable(struct arena *arena, const char *why)
{
	return expr_node(arena, .kind = EXPR_UNAVAILABLE, .text = why);
}

const struct expr *expr_opaque(struct arena *arena, const struct expr *a, const struct expr *b)
{
	return expr_node(arena, .kind = EXPR_OPAQUE, .operands = { a ?: b, a ? b : NULL });
}

const struct expr *expr_thread_local(struct arena *arena, uint64_t offset)
{
	return expr_node(arena, .kind = EXPR_THREAD_LOCAL, .number = (int64_t)offset);
}

const struct expr *expr_unplaced_thread_local(struct arena *arena)
{
	return expr_opaque(arena, expr_node(arena, .kind = EXPR_THREAD_POINTER), NULL);
}

const struct expr *expr_load(struct arena *arena, const struct expr *address, unsigned int size)
{
	if (address->kind == EXPR_UNAVAILABLE)
		return address;
	return expr_node(arena, .kind = EXPR_LOAD, .width = 8 * size, .operands = { address });
}

static bool is_offset(const struct expr *expr)
{
	return expr->kind == EXPR_BINARY && expr->op == OPERATOR_ADD &&
	       expr->operands[1]->kind == EXPR_CONSTANT;
}

struct sum expr_as_sum(const struct expr *expr)
{
	if (expr->kind == EXPR_CONSTANT)
		return (struct sum){ NULL, expr->number };
	if (expr->kind == EXPR_LINK_ADDRESS)
		return (struct sum){ expr, expr->number };
	if (is_offset(expr))
		return (struct sum){ expr->operands[0], expr->operands[1]->number };
	return (struct sum){ expr, 0 };
}

const struct expr *expr_offset(struct arena *arena, const struct expr *base, int64_t offset)
{
	struct sum sum = expr_as_sum(base);

	if (!offset || base->kind == EXPR_UNAVAILABLE)
		return base;
	sum.offset = wrapping_add(sum.offset, offset);
	if (base->kind == EXPR_CONSTANT || base->kind == EXPR_LINK_ADDRESS)
		return expr_node(arena, .kind = base->kind, .number = sum.offset);
	if (!sum.offset)
		return sum.base;
	return expr_node(arena, .kind = EXPR_BINARY, .op = OPERATOR_ADD,
			 .operands = { sum.base, expr_constant(arena, sum.offset) });
}

/* All the bits above this many are 0. */
static unsigned int significant_bits(const struct expr *expr)
{
	if (expr->kind == EXPR_BINARY && is_comparison(expr->op))
		return 1;
	return expr->kind == EXPR_BITS || expr->kind == EXPR_LOAD ? expr->width : 64;
}

/* The right operand, if @expr is @op with a constant there; else 0. */
static uint64_t constant_operand(const struct expr *expr, enum binary_op op)
{
	return expr->kind == EXPR_BINARY && expr->op == op &&
			       expr->operands[1]->kind == EXPR_CONSTANT
		       ? expr->operands[1]->number
		       : 0;
}

const struct expr *expr_sign_extend(struct arena *arena, const struct expr *whole,
				    unsigned int width)
{
	uint64_t earlier = constant_operand(whole, OPERATOR_SIGN_EXTEND);

	if (whole->kind == EXPR_CONSTANT)
		return expr_constant(arena, sign_extend(whole->number, width));
	if (whole->kind == EXPR_UNAVAILABLE || !width || width >= 64 ||
	    significant_bits(whole) < width || (earlier && earlier <= width))
		return whole;
	return expr_node(
		arena, .kind = EXPR_BINARY, .op = OPERATOR_SIGN_EXTEND,
		.operands = { expr_bits(arena, whole, 0, width), expr_constant(arena, width) });
}

const struct expr *expr_bits(struct arena *arena, const struct expr *whole, unsigned int shift,
			     unsigned int width)
{
	unsigned int available = significant_bits(whole);

	if (whole->kind == EXPR_UNAVAILABLE || (!shift && width >= available))
		return whole;
	if (shift >= available || !width)
		return expr_constant(arena, 0);
	width = MINIMUM(width, available - shift);
	if (whole->kind == EXPR_CONSTANT)
		return expr_constant(arena,
				     (int64_t)low_bits((uint64_t)whole->number >> shift, width));
	if (shift + width <= constant_operand(whole, OPERATOR_SIGN_EXTEND))
		return expr_bits(arena, whole->operands[0], shift, width);
	if (whole->kind == EXPR_BITS)
		shift += whole->shift;
	return expr_node(arena, .kind = EXPR_BITS, .shift = shift, .width = width,
			 .operands = { expr_without_bits(whole) });
}

static bool is_commutative(enum binary_op op)
{
	return op == OPERATOR_ADD || op == OPERATOR_MULTIPLY || op == OPERATOR_AND ||
	       op == OPERATOR_OR || op == OPERATOR_XOR || op == OPERATOR_EQUAL;
}

/* Sums become offsets, and masks and right shifts become bit extractions. Otherwise NULL. */
static const struct expr *fold_with_number(struct arena *arena, enum binary_op op,
					   const struct expr *left, uint64_t right)
{
	if (left->kind == EXPR_CONSTANT && operator_is_defined(op, left->number, right))
		return expr_constant(arena, (int64_t)apply_operator(op, left->number, right));
	if (op == OPERATOR_SIGN_EXTEND)
		return expr_sign_extend(arena, left, MINIMUM(right, 64));
	/* This is how gcc writes a sign extension. */
	if (op == OPERATOR_SHIFT_RIGHT_SIGNED && right && right < 64 &&
	    right == constant_operand(left, OPERATOR_SHIFT_LEFT))
		return expr_sign_extend(arena, left->operands[0], 64 - right);
	if ((op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE_SIGNED) && right == 1)
		return left;
	if (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT)
		return expr_offset(arena, left, (int64_t)apply_operator(op, 0, right));
	if (op == OPERATOR_AND && right && !(right & (right + 1)))
		return expr_bits(arena, left, 0, __builtin_popcountll(right));
	if (op == OPERATOR_SHIFT_RIGHT && right < significant_bits(left))
		return expr_bits(arena, left, right, 64);
	return NULL;
}

const struct expr *expr_binary(struct arena *arena, enum binary_op op, const struct expr *left,
			       const struct expr *right)
{
	const struct expr *folded = NULL;

	if (left->kind == EXPR_UNAVAILABLE)
		return left;
	if (left->kind == EXPR_CONSTANT && right->kind != EXPR_CONSTANT && is_commutative(op))
		return expr_binary(arena, op, right, left);
	if (right->kind == EXPR_CONSTANT)
		folded = fold_with_number(arena, op, left, right->number);
	return folded
		       ?: expr_node(arena, .kind = EXPR_BINARY, .op = op,
				    .operands = { left, right });
}

const struct expr *expr_concat(struct arena *arena, const struct expr *low, unsigned int low_width,
			       const struct expr *high)
{
	return expr_node(arena, .kind = EXPR_CONCAT, .width = low_width, .operands = { low, high });
}

const struct expr *expr_choice(struct arena *arena, const struct expr *condition,
			       const struct expr *if_true, const struct expr *if_false)
{
	if (condition->kind == EXPR_CONSTANT)
		return condition->number ? if_true : if_false;
	return expr_node(arena, .kind = EXPR_CHOICE, .operands = { condition, if_true, if_false });
}

const struct expr *expr_fold(struct arena *arena, const struct expr *node)
{
	const struct expr *const *operands = node->operands;

	switch (node->kind) {
	case EXPR_BINARY:
		return expr_binary(arena, node->op, operands[0], operands[1]);
	case EXPR_BITS:
		return expr_bits(arena, operands[0], node->shift, node->width);
	case EXPR_CHOICE:
		return expr_choice(arena, operands[0], operands[1], operands[2]);
	default:
		return expr_copy(arena, node);
	}
}

const struct expr *expr_rewrite(struct arena *arena, const struct expr *expr,
				expr_rewrite_fn *rewrite, void *data)
{
	struct expr rebuilt = *expr;

	for (size_t i = 0; i < MOST_OPERANDS && expr->operands[i]; i++)
		rebuilt.operands[i] = expr_rewrite(arena, expr->operands[i], rewrite, data);
	if (expr->operands[0])
		expr = expr_fold(arena, &rebuilt);
	return rewrite ? rewrite(expr, data) : expr;
}

static bool has_text(const struct expr *expr)
{
	return expr->kind == EXPR_UNAVAILABLE || expr->kind == EXPR_STRING ||
	       expr->kind == EXPR_SYMBOL || expr->kind == EXPR_MATCH;
}

bool expr_contains(const struct expr *expr, enum expr_kind kind)
{
	expr_each_operand(operand, expr)
		if (expr_contains(*operand, kind))
			return true;
	return expr->kind == kind;
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	/* Nothing is known to be the same as what is not known. */
	if (a->kind == EXPR_OPAQUE || a->reg.number == NO_REGISTER)
		return false;
	if (a->kind != b->kind || a->op != b->op || a->shift != b->shift || a->width != b->width ||
	    a->is_user != b->is_user || a->reg.number != b->reg.number ||
	    (has_text(a) ? !equal(a->text, b->text) : a->number != b->number))
		return false;
	for (size_t i = 0; i < MOST_OPERANDS; i++)
		if (!expr_equal(a->operands[i], b->operands[i]))
			return false;
	return true;
}

void expr_add_inputs(const struct expr *expr, struct expr_inputs *inputs)
{
	if (expr->kind == EXPR_REGISTER || expr->kind == EXPR_STACK ||
	    expr->kind == EXPR_STACK_WORD) {
		if (expr->reg.kind == REGISTER_GENERAL && expr->reg.number < 64)
			inputs->registers |= UINT64_C(1) << expr->reg.number;
		else
			inputs->has_other_register = true;
	}
	/* What an opaque operation reads is not known, so it may be anything. */
	inputs->has_other_register |= expr->kind == EXPR_OPAQUE;
	inputs->reads_memory |= expr->kind == EXPR_LOAD || expr->kind == EXPR_STACK_WORD;
	expr_each_operand(operand, expr)
		expr_add_inputs(*operand, inputs);
}
