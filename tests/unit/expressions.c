// SPDX-License-Identifier: LGPL-2.1-or-later
/* Folding, interpreting and inspecting expression trees. */
#include "machine.h"
#include "resolve/safety/moves.h"

static const struct expr *number(int64_t value)
{
	return expr_constant(arena, value);
}

static const struct expr *binary(const struct expr *left, enum binary_op op,
				 const struct expr *right)
{
	return expr_binary(arena, op, left, right);
}

static void expect_tree(const struct expr *expr, const char *text)
{
	expect_text(expr_print(arena, expr), text);
}

static void sums_and_masks_have_one_form(void)
{
	const struct expr *di = reg("di"), *high = binary(di, OPERATOR_SHIFT_RIGHT, number(8));

	expect_tree(binary(number(5), OPERATOR_ADD, expr_offset(arena, di, 3)), "%di + 8");
	expect_tree(binary(expr_offset(arena, di, 3), OPERATOR_SUBTRACT, number(3)), "%di");
	expect_tree(expr_offset(arena, expr_link_address(arena, 0x10), 8), "link(0x18)");
	expect_tree(binary(number(0xf), OPERATOR_AND, high), "bits(%di, 8, 4)");
	expect_tree(binary(di, OPERATOR_AND, number(0xf0)), "%di & 240");
	expect_tree(expr_bits(arena, expr_load(arena, di, 2), 0, 32), "load2(%di)");
	expect_tree(expr_bits(arena, expr_load(arena, di, 2), 16, 8), "0");
	expect_tree(expr_choice(arena, number(0), di, reg("si")), "%si");
	expect_tree(expr_load(arena, expr_offset(arena, expr_unavailable(arena, "gone"), 8), 8),
		    "unavailable(gone)");
}

/* A tree as it is written, without folding, and beside it its value by C's own operators. */
struct sample {
	const struct expr *tree;
	uint64_t value;
	bool faults;
};

static struct sample random_leaf(void)
{
	int index = (int)(next_random() % 16);
	uint64_t word = next_random_word();

	switch (next_random() % 5) {
	case 0:
		return (struct sample){ register_expr(arena, x86_64(), index),
					register_content(index), false };
	case 1:
		return (struct sample){ expr_link_address(arena, word), LOAD_BIAS + word, false };
	default:
		return (struct sample){ number((int64_t)word), word, false };
	}
}

static uint64_t by_c_operator(enum binary_op op, uint64_t a, uint64_t b)
{
	uint64_t results[] = { [OPERATOR_ADD] = a + b,
			       [OPERATOR_SUBTRACT] = a - b,
			       [OPERATOR_MULTIPLY] = a * b,
			       [OPERATOR_AND] = a & b,
			       [OPERATOR_OR] = a | b,
			       [OPERATOR_XOR] = a ^ b,
			       [OPERATOR_SHIFT_LEFT] = b > 63 ? 0 : a << b,
			       [OPERATOR_SHIFT_RIGHT] = b > 63 ? 0 : a >> b };

	return results[op];
}

static struct sample random_tree(unsigned int depth)
{
	unsigned int shift = next_random() % 64, width = 1 + next_random() % (64 - shift);
	enum binary_op op = next_random() % (OPERATOR_SHIFT_RIGHT + 1);
	unsigned int size = 1U << next_random() % 4;
	struct sample a, b, c;

	if (!depth)
		return random_leaf();
	a = random_tree(depth - 1);
	b = random_tree(next_random() % depth);
	switch (next_random() % 9) {
	case 0:
		return (struct sample){ expr_load(arena, a.tree, size),
					memory_content(a.value, size), a.faults || !a.value };
	case 1:
		return (struct sample){ expr_node(arena, .kind = EXPR_BITS, .shift = shift,
						  .width = width, .operands = { a.tree }),
					a.value << (64 - shift - width) >> (64 - width), a.faults };
	case 2:
		return (struct sample){ expr_concat(arena, a.tree, 32, b.tree),
					(uint32_t)a.value | b.value << 32, a.faults || b.faults };
	case 3:
		return (struct sample){ expr_node(arena, .kind = EXPR_BYTE_SWAP, .width = 32,
						  .operands = { a.tree }),
					__builtin_bswap32(a.value), a.faults };
	case 4:
		c = random_leaf();
		return (struct sample){ expr_node(arena, .kind = EXPR_CHOICE,
						  .operands = { a.tree, b.tree, c.tree }),
					a.value ? b.value : c.value,
					a.faults || (a.value && b.faults) };
	default:
		return (struct sample){ expr_node(arena, .kind = EXPR_BINARY, .op = op,
						  .operands = { a.tree, b.tree }),
					by_c_operator(op, a.value, b.value), a.faults || b.faults };
	}
}

static void folding_keeps_the_value(void)
{
	unsigned int smaller = 0, faulting = 0;

	for (int round = 0; round < 20000; round++) {
		struct sample sample = random_tree(1 + next_random() % 5);
		const struct expr *folded = expr_rewrite(arena, sample.tree, NULL, NULL);
		uint64_t value;

		REQUIRE(interpret(sample.tree, &value) == !sample.faults);
		faulting += sample.faults;
		if (sample.faults)
			continue;
		REQUIRE(value == sample.value);
		REQUIRE(interpret(folded, &value) && value == sample.value);
		REQUIRE(expr_equal(expr_rewrite(arena, folded, NULL, NULL), folded));
		smaller += folded->node_count < sample.tree->node_count;
	}
	CU_ASSERT(smaller > 9000 && faulting > 10);
}

static void what_is_unknown_has_no_value(void)
{
	const struct expr *gone = expr_unavailable(arena, "gone");
	const struct expr *opaque = expr_opaque(arena, reg("di"), NULL);
	uint64_t value;

	CU_ASSERT_FALSE(interpret(binary(reg("di"), OPERATOR_ADD, gone), &value));
	CU_ASSERT_FALSE(interpret(opaque, &value));
	CU_ASSERT_FALSE(expr_equal(opaque, opaque));
	CU_ASSERT(interpret(expr_choice(arena, reg("di"), number(7), gone), &value) && value == 7);
}

static void a_tree_cannot_grow_without_bound(void)
{
	const struct expr *doubled = reg("di");
	uint64_t value;

	for (int round = 0; round < 100; round++) {
		doubled = binary(doubled, OPERATOR_ADD, doubled);
		CU_ASSERT(doubled->node_count <= MOST_EXPR_NODES);
	}
	CU_ASSERT_FALSE(interpret(doubled, &value));
}

static bool is_disturbed(const struct expr *expr, const char *written, bool writes_memory)
{
	struct spot spot = { .kind = SPOT_LINE, .target = &(struct target){ .arch = x86_64() } };
	struct values values = { .at = &(struct value){ .expr = expr }, .count = 1 };
	struct needs needs = needs_of(&spot, &values);
	struct instruction passed = { .may_write = UINT64_C(1)
						   << arch_register_number(x86_64(), written),
				      .may_write_memory = writes_memory };

	return instruction_disturbs(&passed, &needs);
}

static void a_probe_does_not_move_past_a_write_to_any_input(void)
{
	const struct expr *sum = binary(reg("di"), OPERATOR_ADD, reg("si"));
	const struct expr *loaded = binary(reg("di"), OPERATOR_ADD, expr_load(arena, reg("bx"), 4));

	CU_ASSERT(is_disturbed(sum, "di", false) && is_disturbed(sum, "si", false));
	CU_ASSERT_FALSE(is_disturbed(sum, "ax", true));
	CU_ASSERT(is_disturbed(loaded, "bx", false) && is_disturbed(loaded, "ax", true));
	CU_ASSERT_FALSE(is_disturbed(loaded, "ax", false));
	CU_ASSERT(is_disturbed(reg("ip"), "ax", false) && is_disturbed(reg("flags"), "ax", false));
	CU_ASSERT_FALSE(is_disturbed(number(1), "ax", true));
}

SUITE(expressions, TEST(sums_and_masks_have_one_form), TEST(folding_keeps_the_value),
      TEST(what_is_unknown_has_no_value), TEST(a_tree_cannot_grow_without_bound),
      TEST(a_probe_does_not_move_past_a_write_to_any_input));
