// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/arithmetic.h"

static const struct expr *with_constant(struct arena *arena, enum binary_op op,
					const struct expr *left, int64_t right)
{
	return expr_binary(arena, op, left, expr_constant(arena, right));
}

struct number number_of_bits(struct arena *arena, const struct expr *bits, struct number_type type)
{
	return (struct number){ type.is_signed && !type.is_float
					? expr_sign_extend(arena, bits, type.bits)
					: expr_bits(arena, bits, 0, type.bits),
				type };
}

static const struct expr *as_double(struct arena *arena, struct number number)
{
	return number.type.bits == 64
		       ? number.expr
		       : with_constant(arena, OPERATOR_RESIZE_FLOAT, number.expr, 64);
}

struct number number_convert(struct arena *arena, struct number from, struct number_type type)
{
	const struct expr *expr = from.expr;

	if (from.type.is_float && !type.is_float)
		expr = with_constant(arena, OPERATOR_DOUBLE_TO_INTEGER, as_double(arena, from), 64);
	else if (from.type.is_float && from.type.bits != type.bits)
		expr = with_constant(arena, OPERATOR_RESIZE_FLOAT, expr, type.bits);
	else if (!from.type.is_float && type.is_float)
		expr = with_constant(arena,
				     from.type.is_signed ? OPERATOR_SIGNED_TO_FLOAT
							 : OPERATOR_UNSIGNED_TO_FLOAT,
				     expr, type.bits);
	return number_of_bits(arena, expr, type);
}

static const struct expr *negation(struct arena *arena, const struct expr *truth)
{
	return with_constant(arena, OPERATOR_XOR, truth, 1);
}

static const struct expr *compare(struct arena *arena, enum arithmetic_op op, struct number left,
				  struct number right)
{
	bool is_float = left.type.is_float;
	const struct expr *a = is_float ? as_double(arena, left) : left.expr;
	const struct expr *b = is_float ? as_double(arena, right) : right.expr;
	enum binary_op equal = is_float ? OPERATOR_FLOAT_EQUAL : OPERATOR_EQUAL;
	enum binary_op less = is_float		    ? OPERATOR_FLOAT_LESS
			      : left.type.is_signed ? OPERATOR_LESS_SIGNED
						    : OPERATOR_LESS;

	switch (op) {
	case ARITHMETIC_EQUAL:
		return expr_binary(arena, equal, a, b);
	case ARITHMETIC_UNEQUAL:
		return negation(arena, expr_binary(arena, equal, a, b));
	case ARITHMETIC_LESS:
		return expr_binary(arena, less, a, b);
	case ARITHMETIC_GREATER:
		return expr_binary(arena, less, b, a);
	case ARITHMETIC_AT_LEAST:
		return compare(arena, ARITHMETIC_AT_MOST, right, left);
	default:
		/* With a NaN, "at most" is not the same as "not greater". */
		return is_float ? expr_binary(arena, OPERATOR_OR, expr_binary(arena, less, a, b),
					      expr_binary(arena, equal, a, b))
				: negation(arena, expr_binary(arena, less, b, a));
	}
}

static enum binary_op operator_for(enum arithmetic_op op, struct number_type type)
{
	static const struct {
		enum binary_op when_unsigned, when_signed, when_float;
	} choices[] = {
		[ARITHMETIC_ADD] = { OPERATOR_ADD, OPERATOR_ADD, OPERATOR_FLOAT_ADD },
		[ARITHMETIC_SUBTRACT] = { OPERATOR_SUBTRACT, OPERATOR_SUBTRACT,
					  OPERATOR_FLOAT_SUBTRACT },
		[ARITHMETIC_MULTIPLY] = { OPERATOR_MULTIPLY, OPERATOR_MULTIPLY,
					  OPERATOR_FLOAT_MULTIPLY },
		[ARITHMETIC_DIVIDE] = { OPERATOR_DIVIDE, OPERATOR_DIVIDE_SIGNED,
					OPERATOR_FLOAT_DIVIDE },
		[ARITHMETIC_REMAINDER] = { OPERATOR_REMAINDER, OPERATOR_REMAINDER_SIGNED, 0 },
		[ARITHMETIC_AND] = { OPERATOR_AND, OPERATOR_AND, 0 },
		[ARITHMETIC_OR] = { OPERATOR_OR, OPERATOR_OR, 0 },
		[ARITHMETIC_XOR] = { OPERATOR_XOR, OPERATOR_XOR, 0 },
		[ARITHMETIC_SHIFT_LEFT] = { OPERATOR_SHIFT_LEFT, OPERATOR_SHIFT_LEFT, 0 },
		[ARITHMETIC_SHIFT_RIGHT] = { OPERATOR_SHIFT_RIGHT, OPERATOR_SHIFT_RIGHT_SIGNED, 0 },
	};

	return type.is_float	? choices[op].when_float
	       : type.is_signed ? choices[op].when_signed
				: choices[op].when_unsigned;
}

struct number number_apply(struct arena *arena, enum arithmetic_op op, struct number left,
			   struct number right)
{
	struct number wide = { .type = { .bits = 64, .is_float = true } };

	if (op >= ARITHMETIC_EQUAL)
		return (struct number){ compare(arena, op, left, right), INT_NUMBER };
	if (!left.type.is_float)
		return number_of_bits(
			arena,
			expr_binary(arena, operator_for(op, left.type), left.expr, right.expr),
			left.type);
	/* A double has over twice a float's digits, so its result rounds to the float's own. */
	wide.expr = expr_binary(arena, operator_for(op, left.type), as_double(arena, left),
				as_double(arena, right));
	return number_convert(arena, wide, left.type);
}

struct number number_negate(struct arena *arena, struct number number)
{
	struct number zero = { expr_constant(arena, 0), number.type };

	if (!number.type.is_float)
		return number_apply(arena, ARITHMETIC_SUBTRACT, zero, number);
	number.expr = with_constant(arena, OPERATOR_XOR, number.expr,
				    (int64_t)(UINT64_C(1) << (number.type.bits - 1)));
	return number;
}

const struct expr *number_truth(struct arena *arena, struct number number)
{
	return compare(arena, ARITHMETIC_UNEQUAL, number,
		       (struct number){ expr_constant(arena, 0), number.type });
}
