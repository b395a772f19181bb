/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The operators of an expression tree, and what each gives for two 64-bit numbers. Folding and the
 * interpreter share this. An operator knows no type: model/arithmetic.h picks the one that C means.
 */
#pragma once

#include "base/macros.h"

enum binary_op {
	OPERATOR_ADD,
	OPERATOR_SUBTRACT,
	OPERATOR_MULTIPLY,
	OPERATOR_AND,
	OPERATOR_OR,
	OPERATOR_XOR,
	/* A shift by 64 or more moves all the bits out. */
	OPERATOR_SHIFT_LEFT,
	OPERATOR_SHIFT_RIGHT, /* logical */
	OPERATOR_SHIFT_RIGHT_SIGNED,
	OPERATOR_DIVIDE,
	OPERATOR_DIVIDE_SIGNED,
	OPERATOR_REMAINDER,
	OPERATOR_REMAINDER_SIGNED,

	/* Comparisons give 0 or 1: */
	OPERATOR_EQUAL,
	OPERATOR_LESS,
	OPERATOR_LESS_SIGNED,
	OPERATOR_FLOAT_EQUAL,
	OPERATOR_FLOAT_LESS,

	/* Like the two before them, these take the bits of two doubles: */
	OPERATOR_FLOAT_ADD,
	OPERATOR_FLOAT_SUBTRACT,
	OPERATOR_FLOAT_MULTIPLY,
	OPERATOR_FLOAT_DIVIDE,

	/* Conversions of the left operand. The right one is a width in bits: */
	OPERATOR_SIGN_EXTEND,	    /* from that width */
	OPERATOR_SIGNED_TO_FLOAT,   /* to a float of that width, 32 or 64 */
	OPERATOR_UNSIGNED_TO_FLOAT, /* likewise */
	OPERATOR_RESIZE_FLOAT,	    /* to that width, from the other */
	OPERATOR_DOUBLE_TO_INTEGER, /* the width is always 64 */

	OPERATOR_COUNT,
};

/* False for a division by 0, and for a double that no integer holds. */
bool operator_is_defined(enum binary_op op, uint64_t left, uint64_t right);
/* Gives 0 where it is not defined. */
uint64_t apply_operator(enum binary_op op, uint64_t left, uint64_t right);
/* Notes store these, so they never change. */
const char *operator_sign(enum binary_op op);

static inline bool is_comparison(enum binary_op op)
{
	return op >= OPERATOR_EQUAL && op <= OPERATOR_FLOAT_LESS;
}

/* Between a float of 32 or 64 bits and the number that holds its bits. */
double float_of_bits(uint64_t bits, unsigned int width);
uint64_t bits_of_float(double number, unsigned int width);
