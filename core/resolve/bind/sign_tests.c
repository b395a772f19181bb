// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/sign_tests.h"

#include "resolve/bind/terms.h"

#define refuse(...) fail(SDTPROBE_EREFUSED, __VA_ARGS__)

/* For "value op constant". */
static err_t check_sign(const struct scope *scope, const struct term *term,
			const struct operand *value, enum arithmetic_op op, struct number constant)
{
	bool is_untyped = is_untyped_word(scope, term);
	bool asks_sign;

	if (value->number.type.is_signed || value->number.type.is_float ||
	    constant.expr->kind != EXPR_CONSTANT || !constant.type.is_signed ||
	    constant.type.is_float)
		return NULL;
	asks_sign = !constant.expr->number && (op == ARITHMETIC_LESS || op == ARITHMETIC_AT_LEAST);
	if (is_untyped && (asks_sign || constant.expr->number < 0 ||
			   (!constant.expr->number && op == ARITHMETIC_AT_MOST)))
		return with_hint(refuse("the value's type is not known, and whether it is negative "
					"depends on its width"),
				 "put (int) or (long) before it");
	return asks_sign ? with_hint(refuse("the value is unsigned, and so never below 0"),
				     "put (int) or (long) before it")
			 : NULL;
}

/* No call is as short as a number that was meant for seconds or milliseconds. */
static void check_unit(const struct scope *scope, const struct term *value,
		       const struct term *limit)
{
	if (value->kind == TERM_DURATION && limit->kind == TERM_LITERAL &&
	    !limit->literal.is_time &&
	    (limit->literal.float_bits || (limit->number && limit->number <= 1000)))
		remark(scope->resolver, SDTPROBE_WARNING,
		       "$duration is in nanoseconds; a number can have a unit, as in 500ms");
}

err_t check_signs(const struct scope *scope, const struct term *term, const struct operand *left,
		  const struct operand *right)
{
	if (term->kind != TERM_ARITHMETIC || term->op < ARITHMETIC_EQUAL)
		return NULL;
	check_unit(scope, term->operand, term->second);
	check_unit(scope, term->second, term->operand);
	TRY(check_sign(scope, term->operand, left, term->op, right->number));
	return check_sign(scope, term->second, right, mirrored_comparison(term->op), left->number);
}
