// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * BPF has no floating point. These routines do with integers what conditions need most: comparing
 * two doubles, and making a double of a float. Other float arithmetic is left to user space.
 */
#include "engine/bpf/generator.h"

#define DOUBLE_INFINITY INT64_C(0x7ff0000000000000)
#define FLOAT_FRACTION_BITS 23
#define DOUBLE_FRACTION_BITS 52
#define FLOAT_TOP_EXPONENT 0xff
#define DOUBLE_TOP_EXPONENT 0x7ff
#define EXPONENT_BIAS_GAIN (1023 - 127)

/* Makes the bits into an integer that is ordered as the double is. Both zeroes become 0. */
static void emit_ordered(struct function *code, enum reg reg, struct label *not_a_number)
{
	emit_move(code, R0, reg);
	emit_op_number(code, BPF_ARSH, R0, 63);
	emit_truncate(code, reg, 63);
	emit_set(code, R3, DOUBLE_INFINITY);
	emit_jump_if(code, reg, BPF_JGT, R3, not_a_number);
	emit_op(code, BPF_XOR, reg, R0);
	emit_op(code, BPF_SUB, reg, R0);
}

static void write_comparison(struct function *code, int opposite_test)
{
	struct label no = {};

	emit_ordered(code, R1, &no);
	emit_ordered(code, R2, &no);
	emit_jump_if(code, R1, opposite_test, R2, &no);
	emit_return(code, 1);
	emit_label(code, &no);
	emit_return(code, 0);
}

void write_float_less(UNUSED const struct generator *generator, struct function *code)
{
	write_comparison(code, BPF_JSGE);
}

void write_float_equal(UNUSED const struct generator *generator, struct function *code)
{
	write_comparison(code, BPF_JNE);
}

#define SIGN R0
#define FRACTION R1
#define EXPONENT R2

/* A subnormal float is a normal double, so its leading 1 is shifted up to become the hidden bit. */
static void emit_normalising(struct function *code)
{
	emit_set(code, EXPONENT, 1);
	for (int shift = 16; shift; shift /= 2) {
		struct label too_far = {};

		emit_jump_if_number(code, FRACTION, BPF_JGE, 2 << (FLOAT_FRACTION_BITS - shift),
				    &too_far);
		emit_op_number(code, BPF_LSH, FRACTION, shift);
		emit_op_number(code, BPF_SUB, EXPONENT, shift);
		emit_label(code, &too_far);
	}
	emit_truncate(code, FRACTION, FLOAT_FRACTION_BITS);
}

void write_widen_float(UNUSED const struct generator *generator, struct function *code)
{
	struct label finite = {}, normal = {}, has_exponent = {};

	emit_move(code, SIGN, R1);
	emit_op_number(code, BPF_RSH, SIGN, 31);
	emit_op_number(code, BPF_LSH, SIGN, 63);
	emit_move(code, EXPONENT, R1);
	emit_op_number(code, BPF_RSH, EXPONENT, FLOAT_FRACTION_BITS);
	emit_op_number(code, BPF_AND, EXPONENT, FLOAT_TOP_EXPONENT);
	emit_truncate(code, FRACTION, FLOAT_FRACTION_BITS);
	emit_jump_if_number(code, EXPONENT, BPF_JNE, FLOAT_TOP_EXPONENT, &finite);
	emit_set(code, EXPONENT, DOUBLE_TOP_EXPONENT);
	emit_jump_if_number(code, FRACTION, BPF_JEQ, 0, &has_exponent);
	/* As the processor does, this makes a signalling NaN quiet. */
	emit_op_number(code, BPF_OR, FRACTION, 1 << (FLOAT_FRACTION_BITS - 1));
	emit_jump(code, &has_exponent);
	emit_label(code, &finite);
	emit_jump_if_number(code, EXPONENT, BPF_JNE, 0, &normal);
	emit_jump_if_number(code, FRACTION, BPF_JEQ, 0, &has_exponent);
	emit_normalising(code);
	emit_label(code, &normal);
	emit_op_number(code, BPF_ADD, EXPONENT, EXPONENT_BIAS_GAIN);
	emit_label(code, &has_exponent);
	emit_op_number(code, BPF_LSH, EXPONENT, DOUBLE_FRACTION_BITS);
	emit_op_number(code, BPF_LSH, FRACTION, DOUBLE_FRACTION_BITS - FLOAT_FRACTION_BITS);
	emit_op(code, BPF_OR, SIGN, EXPONENT);
	emit_op(code, BPF_OR, SIGN, FRACTION);
	emit_exit(code);
}
