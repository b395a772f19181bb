// SPDX-License-Identifier: LGPL-2.1-or-later
/* What each operator gives, and arithmetic on typed numbers, with the compiler as the oracle. */
#include <math.h>

#include "machine.h"
#include "model/arithmetic.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define REAL(number) bits_of_float(number, 64)

static const struct expr *constant(uint64_t value)
{
	return expr_constant(arena, (int64_t)value);
}

/* It has that value in the made-up process, but folding cannot know. */
static const struct expr *hidden(uint64_t value)
{
	return expr_binary(arena, OPERATOR_XOR, register_expr(arena, x86_64(), 3),
			   constant(register_content(3) ^ value));
}

static const struct expr *maybe_hidden(uint64_t value)
{
	return next_random() % 2 ? hidden(value) : constant(value);
}

static void the_edges_have_their_values(void)
{
	const struct {
		enum binary_op op;
		uint64_t left, right, result;
	} cases[] = {
		{ OPERATOR_SHIFT_RIGHT_SIGNED, -8, 1, -4 },
		{ OPERATOR_SHIFT_RIGHT_SIGNED, -8, 64, -1 },
		{ OPERATOR_DIVIDE, -7, 2, SIGN_BIT - 4 },
		{ OPERATOR_DIVIDE_SIGNED, -7, 2, -3 },
		{ OPERATOR_DIVIDE_SIGNED, 7, -1, -7 },
		{ OPERATOR_DIVIDE_SIGNED, SIGN_BIT, -1, SIGN_BIT },
		{ OPERATOR_REMAINDER, -7, 4, 1 },
		{ OPERATOR_REMAINDER_SIGNED, -7, 4, -3 },
		{ OPERATOR_REMAINDER_SIGNED, SIGN_BIT, -1, 0 },
		{ OPERATOR_LESS, -1, 0, 0 },
		{ OPERATOR_LESS_SIGNED, -1, 0, 1 },
		{ OPERATOR_FLOAT_EQUAL, REAL(NAN), REAL(NAN), 0 },
		{ OPERATOR_FLOAT_EQUAL, REAL(-0.0), 0, 1 },
		{ OPERATOR_FLOAT_LESS, REAL(-2), REAL(-1), 1 },
		{ OPERATOR_FLOAT_ADD, REAL(-0.0), 0, 0 },
		{ OPERATOR_FLOAT_MULTIPLY, REAL(-1), 0, REAL(-0.0) },
		{ OPERATOR_FLOAT_DIVIDE, REAL(1), 0, REAL(INFINITY) },
		{ OPERATOR_SIGN_EXTEND, 0x180, 8, -128 },
		{ OPERATOR_UNSIGNED_TO_FLOAT, -1, 64, REAL(0x1p64) },
		/* By way of a double it would lose its last bit, and then be rounded down. */
		{ OPERATOR_SIGNED_TO_FLOAT, 0x1000001000000001, 32, 0x5d800001 },
		{ OPERATOR_RESIZE_FLOAT, REAL(0.1), 32, 0x3dcccccd },
		{ OPERATOR_DOUBLE_TO_INTEGER, REAL(-2.9), 64, -2 },
		{ OPERATOR_DOUBLE_TO_INTEGER, REAL(0x1p63), 64, SIGN_BIT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases) * 4; i++) {
		typeof(*cases) *each = &cases[i / 4];
		uint64_t value;

		CU_ASSERT(interpret(expr_binary(arena, each->op,
						(i & 1 ? hidden : constant)(each->left),
						(i & 2 ? hidden : constant)(each->right)),
				    &value) &&
			  value == each->result);
	}
}

static void what_is_undefined_has_no_value_even_when_folded(void)
{
	const double too_large[] = { NAN, INFINITY, 0x1p64, -0x1.0000000000001p63 };
	uint64_t value;

	for (enum binary_op op = OPERATOR_DIVIDE; op <= OPERATOR_REMAINDER_SIGNED; op++) {
		CU_ASSERT_FALSE(
			interpret(expr_binary(arena, op, constant(7), constant(0)), &value));
		CU_ASSERT_FALSE(interpret(expr_binary(arena, op, hidden(7), constant(0)), &value));
		CU_ASSERT_FALSE(interpret(expr_binary(arena, op, constant(0), hidden(0)), &value));
	}
	for (size_t i = 0; i < ARRAY_SIZE(too_large); i++)
		CU_ASSERT_FALSE(interpret(expr_binary(arena, OPERATOR_DOUBLE_TO_INTEGER,
						      constant(REAL(too_large[i])), constant(64)),
					  &value));
}

static const struct expr *unfolded_tree(unsigned int depth)
{
	enum binary_op op = next_random() % OPERATOR_COUNT;
	unsigned int shift = next_random() % 2 ? 0 : next_random() % 64;
	const struct expr *left, *right;

	if (!depth)
		return maybe_hidden(next_random_word());
	left = unfolded_tree(depth - 1);
	if (next_random() % 4 == 0)
		return expr_node(arena, .kind = EXPR_BITS, .shift = shift,
				 .width = 1 + next_random() % (64 - shift), .operands = { left });
	if (next_random() % 4 == 0)
		op = OPERATOR_SIGN_EXTEND;
	right = op == OPERATOR_SIGN_EXTEND	   ? constant(1 + next_random() % 64)
		: op == OPERATOR_DOUBLE_TO_INTEGER ? constant(64)
		: op > OPERATOR_SIGN_EXTEND	   ? constant(32 << next_random() % 2)
						   : unfolded_tree(next_random() % depth);
	if (next_random() % 10 == 0)
		return expr_node(arena, .kind = EXPR_CHOICE,
				 .operands = { left, right, unfolded_tree(0) });
	return expr_node(arena, .kind = EXPR_BINARY, .op = op, .operands = { left, right });
}

static void folding_agrees_with_the_interpreter(void)
{
	unsigned int smaller = 0;

	for (int round = 0; round < 30000; round++) {
		const struct expr *tree = unfolded_tree(1 + next_random() % 4);
		const struct expr *folded = expr_rewrite(arena, tree, NULL, NULL);
		uint64_t meant, value;

		if (!interpret(tree, &meant))
			continue;
		if (!interpret(folded, &value) || value != meant)
			expect_text(expr_print(arena, folded), expr_print(arena, tree));
		REQUIRE(value == meant);
		smaller += folded->node_count < tree->node_count;
	}
	CU_ASSERT(smaller > 10000);
}

static uint64_t applied(enum arithmetic_op op, struct number_type type, uint64_t a, uint64_t b)
{
	struct number left = number_of_bits(arena, maybe_hidden(a), type);
	struct number right = number_of_bits(arena, maybe_hidden(b), type);
	uint64_t value;

	REQUIRE(interpret(number_apply(arena, op, left, right).expr, &value));
	return value;
}

#define COMPARISONS(a, b)                                                        \
	{                                                                        \
		(a) == (b), (a) != (b), (a)<(b), (a)>(b), (a) <= (b), (a) >= (b) \
	}

static void expect_comparisons(struct number_type type, uint64_t a, uint64_t b, const bool *wanted)
{
	for (enum arithmetic_op op = ARITHMETIC_EQUAL; op <= ARITHMETIC_AT_LEAST; op++)
		REQUIRE(applied(op, type, a, b) == wanted[op - ARITHMETIC_EQUAL]);
}

/* The words have stray upper bits, as registers do. What may overflow is done in 64 and cut. */
#define CHECK_INTEGERS(c_type, is_signed, x, y)                                                \
	do {                                                                                   \
		struct number_type type = { 8 * sizeof(c_type), is_signed, false };            \
		c_type a = (c_type)(x), b = (c_type)(y);                                       \
		unsigned int count = (y) % type.bits;                                          \
                                                                                               \
		REQUIRE(applied(ARITHMETIC_ADD, type, x, y) == (uint64_t)(c_type)((x) + (y))); \
		REQUIRE(applied(ARITHMETIC_MULTIPLY, type, x, y) ==                            \
			(uint64_t)(c_type)((x) * (y)));                                        \
		REQUIRE(applied(ARITHMETIC_SHIFT_LEFT, type, x, count) ==                      \
			(uint64_t)(c_type)((x) << count));                                     \
		REQUIRE(applied(ARITHMETIC_SHIFT_RIGHT, type, x, count) ==                     \
			(uint64_t)(a >> count));                                               \
		expect_comparisons(type, x, y, (const bool[])COMPARISONS(a, b));               \
		if (!b || b == (c_type)-1)                                                     \
			break;                                                                 \
		REQUIRE(applied(ARITHMETIC_DIVIDE, type, x, y) == (uint64_t)(a / b));          \
		REQUIRE(applied(ARITHMETIC_REMAINDER, type, x, y) == (uint64_t)(a % b));       \
	} while (0)

static void ints_compute_as_in_c(void)
{
	for (int round = 0; round < 500; round++) {
		uint64_t x = next_random_word(), y = next_random_word();

		CHECK_INTEGERS(int32_t, true, x, y);
		CHECK_INTEGERS(uint32_t, false, x, y);
	}
}

static void longs_compute_as_in_c(void)
{
	for (int round = 0; round < 500; round++) {
		uint64_t x = next_random_word(), y = next_random_word();

		CHECK_INTEGERS(int64_t, true, x, y);
		CHECK_INTEGERS(uint64_t, false, x, y);
	}
}

static void floats_compute_as_in_c(void)
{
	const float samples[] = { 0, -0.0F, 0.1F, -3, 16777216, 1e-40F, 3e38F, INFINITY, NAN };
	const struct number_type type = { .bits = 32, .is_float = true };

	for (size_t i = 0; i < ARRAY_SIZE(samples) * ARRAY_SIZE(samples); i++) {
		float a = samples[i / ARRAY_SIZE(samples)], b = samples[i % ARRAY_SIZE(samples)];
		const float results[] = { a + b, a - b, a * b, a / b };
		uint64_t x = bits_of_float(a, 32), y = bits_of_float(b, 32), value;
		struct number number = number_of_bits(arena, hidden(x), type);

		for (enum arithmetic_op op = ARITHMETIC_ADD; op <= ARITHMETIC_DIVIDE; op++) {
			value = applied(op, type, x, y);
			CU_ASSERT(isnan(results[op]) ? isnan(float_of_bits(value, 32))
						     : value == bits_of_float(results[op], 32));
		}
		expect_comparisons(type, x, y, (const bool[])COMPARISONS(a, b));
		CU_ASSERT(interpret(number_truth(arena, number), &value) && value == (a != 0));
		CU_ASSERT(interpret(number_negate(arena, number).expr, &value) &&
			  value == bits_of_float(-a, 32));
	}
}

SUITE(operators, TEST(the_edges_have_their_values),
      TEST(what_is_undefined_has_no_value_even_when_folded),
      TEST(folding_agrees_with_the_interpreter), TEST(ints_compute_as_in_c),
      TEST(longs_compute_as_in_c), TEST(floats_compute_as_in_c));
