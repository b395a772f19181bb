// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/operators.h"

union narrow_float {
	uint32_t bits;
	float number;
};

union wide_float {
	uint64_t bits;
	double number;
};

double float_of_bits(uint64_t bits, unsigned int width)
{
	return width == 32 ? (union narrow_float){ .bits = bits }.number
			   : (union wide_float){ .bits = bits }.number;
}

uint64_t bits_of_float(double number, unsigned int width)
{
	return width == 32 ? (union narrow_float){ .number = (float)number }.bits
			   : (union wide_float){ .number = number }.bits;
}

bool operator_is_defined(enum binary_op op, uint64_t left, uint64_t right)
{
	if (op == OPERATOR_DOUBLE_TO_INTEGER)
		return float_of_bits(left, 64) >= -0x1p63 && float_of_bits(left, 64) < 0x1p64;
	return right || op < OPERATOR_DIVIDE || op > OPERATOR_REMAINDER_SIGNED;
}

static uint64_t apply_to_doubles(enum binary_op op, double left, double right)
{
	switch (op) {
	case OPERATOR_FLOAT_EQUAL:
		return left == right;
	case OPERATOR_FLOAT_LESS:
		return left < right;
	case OPERATOR_FLOAT_ADD:
		return bits_of_float(left + right, 64);
	case OPERATOR_FLOAT_SUBTRACT:
		return bits_of_float(left - right, 64);
	case OPERATOR_FLOAT_MULTIPLY:
		return bits_of_float(left * right, 64);
	default:
		return bits_of_float(left / right, 64);
	}
}

/* An integer is rounded straight to a float. By way of a double it would be rounded twice. */
static uint64_t apply_conversion(enum binary_op op, uint64_t value, uint64_t width)
{
	double real = float_of_bits(value, 64);

	switch (op) {
	case OPERATOR_SIGN_EXTEND:
		return sign_extend(value, MINIMUM(width, 64));
	case OPERATOR_SIGNED_TO_FLOAT:
		return width == 32 ? bits_of_float((float)(int64_t)value, 32)
				   : bits_of_float((double)(int64_t)value, 64);
	case OPERATOR_UNSIGNED_TO_FLOAT:
		return width == 32 ? bits_of_float((float)value, 32)
				   : bits_of_float((double)value, 64);
	case OPERATOR_RESIZE_FLOAT:
		return width == 32 ? bits_of_float(real, 32)
				   : bits_of_float(float_of_bits(value, 32), 64);
	default:
		return real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
	}
}

uint64_t apply_operator(enum binary_op op, uint64_t left, uint64_t right)
{
	if (!operator_is_defined(op, left, right))
		return 0;
	switch (op) {
	case OPERATOR_ADD:
		return left + right;
	case OPERATOR_SUBTRACT:
		return left - right;
	case OPERATOR_MULTIPLY:
		return left * right;
	case OPERATOR_AND:
		return left & right;
	case OPERATOR_OR:
		return left | right;
	case OPERATOR_XOR:
		return left ^ right;
	case OPERATOR_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case OPERATOR_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	case OPERATOR_SHIFT_RIGHT_SIGNED:
		return (int64_t)left >> MINIMUM(right, 63);
	case OPERATOR_DIVIDE:
		return right ? left / right : 0;
	case OPERATOR_REMAINDER:
		return right ? left % right : 0;
	/* The processor traps on INT64_MIN / -1, so -1 is taken apart. */
	case OPERATOR_DIVIDE_SIGNED:
		return right + 1 > 1 ? (uint64_t)((int64_t)left / (int64_t)right) : -left;
	case OPERATOR_REMAINDER_SIGNED:
		return right + 1 > 1 ? (int64_t)left % (int64_t)right : 0;
	case OPERATOR_EQUAL:
		return left == right;
	case OPERATOR_LESS:
		return left < right;
	case OPERATOR_LESS_SIGNED:
		return (int64_t)left < (int64_t)right;
	case OPERATOR_FLOAT_EQUAL ... OPERATOR_FLOAT_DIVIDE:
		return apply_to_doubles(op, float_of_bits(left, 64), float_of_bits(right, 64));
	default:
		return apply_conversion(op, left, right);
	}
}

const char *operator_sign(enum binary_op op)
{
	static const char *const signs[OPERATOR_COUNT] = {
		[OPERATOR_ADD] = "+",
		[OPERATOR_SUBTRACT] = "-",
		[OPERATOR_MULTIPLY] = "*",
		[OPERATOR_AND] = "&",
		[OPERATOR_OR] = "|",
		[OPERATOR_XOR] = "^",
		[OPERATOR_SHIFT_LEFT] = "<<",
		[OPERATOR_SHIFT_RIGHT] = ">>",
		[OPERATOR_SHIFT_RIGHT_SIGNED] = "s>>",
		[OPERATOR_DIVIDE] = "/",
		[OPERATOR_DIVIDE_SIGNED] = "s/",
		[OPERATOR_REMAINDER] = "%",
		[OPERATOR_REMAINDER_SIGNED] = "s%",
		[OPERATOR_EQUAL] = "eq",
		[OPERATOR_LESS] = "<",
		[OPERATOR_LESS_SIGNED] = "s<",
		[OPERATOR_FLOAT_EQUAL] = "feq",
		[OPERATOR_FLOAT_LESS] = "f<",
		[OPERATOR_FLOAT_ADD] = "f+",
		[OPERATOR_FLOAT_SUBTRACT] = "f-",
		[OPERATOR_FLOAT_MULTIPLY] = "f*",
		[OPERATOR_FLOAT_DIVIDE] = "f/",
		[OPERATOR_SIGN_EXTEND] = "sext",
		[OPERATOR_SIGNED_TO_FLOAT] = "stof",
		[OPERATOR_UNSIGNED_TO_FLOAT] = "utof",
		[OPERATOR_RESIZE_FLOAT] = "ftof",
		[OPERATOR_DOUBLE_TO_INTEGER] = "ftoi",
	};

	return signs[op];
}
