// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/interpreter.h"

bool expr_interpret(const struct expr *expr, const struct hit_state *state, uint64_t *value)
{
	uint64_t first, second = 0;

	*value = 0;
	if (expr->kind == EXPR_UNAVAILABLE || expr->kind == EXPR_OPAQUE)
		return false;
	if (expr->kind == EXPR_CONSTANT) {
		*value = expr->number;
		return true;
	}
	if (!expr->operands[0] || expr->kind == EXPR_ENTRY_VALUE)
		return state->read_leaf(expr, value, state->data);
	if (!expr_interpret(expr->operands[0], state, &first))
		return false;
	/* The branch that is not taken may well be unreadable, as in p ? *p : 0. */
	if (expr->kind == EXPR_CHOICE)
		return expr_interpret(expr->operands[first ? 1 : 2], state, value);
	if (expr->kind == EXPR_LOAD)
		return state->read_memory(expr, first, value, state->data);
	if (expr->operands[1] && !expr_interpret(expr->operands[1], state, &second))
		return false;
	if (expr->kind == EXPR_BINARY && !operator_is_defined(expr->op, first, second))
		return false;
	if (expr->kind == EXPR_BINARY)
		*value = apply_operator(expr->op, first, second);
	else if (expr->kind == EXPR_BITS)
		*value = low_bits(first >> expr->shift, expr->width);
	else if (expr->kind == EXPR_BYTE_SWAP)
		*value = apply_operator(OPERATOR_SHIFT_RIGHT, __builtin_bswap64(first),
					64 - expr->width);
	else
		*value = low_bits(first, expr->width) |
			 apply_operator(OPERATOR_SHIFT_LEFT, second, expr->width);
	return true;
}
