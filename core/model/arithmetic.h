/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Arithmetic on numbers that have a type, as C and DWARF's typed stack both do it.
 *
 * A tree computes with 64 bits. So a narrower integer is kept extended to 64, with its sign or with
 * zeroes, and is extended again after each operation. For two ints, a + b is
 *
 *	((a sext 32) + (b sext 32)) sext 32
 *
 * A float is kept as its own 32 or 64 bits.
 */
#pragma once

#include "model/expression.h"

struct number_type {
	unsigned int bits; /* up to 64 */
	bool is_signed, is_float;
};

struct number {
	const struct expr *expr;
	struct number_type type;
};

enum arithmetic_op {
	ARITHMETIC_ADD,
	ARITHMETIC_SUBTRACT,
	ARITHMETIC_MULTIPLY,
	ARITHMETIC_DIVIDE,
	/* For integers only: */
	ARITHMETIC_REMAINDER,
	ARITHMETIC_AND,
	ARITHMETIC_OR,
	ARITHMETIC_XOR,
	ARITHMETIC_SHIFT_LEFT,
	ARITHMETIC_SHIFT_RIGHT,
	/* These give an int, 0 or 1: */
	ARITHMETIC_EQUAL,
	ARITHMETIC_UNEQUAL,
	ARITHMETIC_LESS,
	ARITHMETIC_GREATER,
	ARITHMETIC_AT_MOST,
	ARITHMETIC_AT_LEAST,
};

#define INT_NUMBER ((struct number_type){ .bits = 32, .is_signed = true })
#define LONG_NUMBER ((struct number_type){ .bits = 64, .is_signed = true })

static inline bool needs_integers(enum arithmetic_op op)
{
	return op >= ARITHMETIC_REMAINDER && op <= ARITHMETIC_SHIFT_RIGHT;
}

/* The comparison that gives the same answer with its sides swapped. */
static inline enum arithmetic_op mirrored_comparison(enum arithmetic_op op)
{
	static const enum arithmetic_op mirrored[] = { ARITHMETIC_EQUAL,    ARITHMETIC_UNEQUAL,
						       ARITHMETIC_GREATER,  ARITHMETIC_LESS,
						       ARITHMETIC_AT_LEAST, ARITHMETIC_AT_MOST };

	return mirrored[op - ARITHMETIC_EQUAL];
}

/* The number of that type which the low bits of @bits hold. */
struct number number_of_bits(struct arena *arena, const struct expr *bits, struct number_type type);
/* As a cast does. */
struct number number_convert(struct arena *arena, struct number from, struct number_type type);
/* Both have one type, except that the count of a shift may be any integer. */
struct number number_apply(struct arena *arena, enum arithmetic_op op, struct number left,
			   struct number right);
struct number number_negate(struct arena *arena, struct number number);
/* 1 if it is not zero, else 0. */
const struct expr *number_truth(struct arena *arena, struct number number);
