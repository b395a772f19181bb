// SPDX-License-Identifier: LGPL-2.1-or-later
/* The DWARF operations that need nothing but the stack. evaluation.c has the branches. */
#include "program/dwarf/stack_machine.h"

#include "machine.h"

static struct stack_machine machine_of(unsigned int word_bits, bool is_from_gcc)
{
	return (struct stack_machine){ .arena = arena,
				       .word_bits = word_bits,
				       .is_from_gcc = is_from_gcc };
}

/* What it makes of the stack 1 2 3, whose top is the last. */
static const char *rearranged(unsigned int atom, uint64_t operand)
{
	struct stack_machine machine = machine_of(64, true);
	TEXT(text, arena);

	for (unsigned int literal = DW_OP_lit1; literal <= DW_OP_lit3; literal++)
		machine_apply(&machine, &(Dwarf_Op){ .atom = literal });
	machine_apply(&machine, &(Dwarf_Op){ .atom = atom, .number = operand });
	for (size_t i = 0; i < machine.depth; i++) {
		text_separate(&text, " ");
		text_add(&text, expr_print(arena, machine.stack[i].expr));
	}
	return machine.is_stuck ? "stuck" : text_string(&text);
}

static void entries_move_as_the_standard_says(void)
{
	expect_text(rearranged(DW_OP_dup, 0), "1 2 3 3");
	expect_text(rearranged(DW_OP_drop, 0), "1 2");
	expect_text(rearranged(DW_OP_over, 0), "1 2 3 2");
	expect_text(rearranged(DW_OP_swap, 0), "1 3 2");
	expect_text(rearranged(DW_OP_rot, 0), "3 1 2");
	expect_text(rearranged(DW_OP_pick, 2), "1 2 3 1");
	expect_text(rearranged(DW_OP_pick, 3), "stuck");
	expect_text(rearranged(DW_OP_nop, 0), "1 2 3");
	expect_text(rearranged(DW_OP_call2, 0), "stuck");
}

static void too_few_or_too_many_entries_leave_it_stuck(void)
{
	static const struct {
		unsigned int atom, takes;
		bool grows;
	} cases[] = { { DW_OP_drop, 1, false }, { DW_OP_dup, 1, true },	 { DW_OP_over, 2, true },
		      { DW_OP_swap, 2, false }, { DW_OP_rot, 3, false }, { DW_OP_minus, 2, false },
		      { DW_OP_lit0, 0, true } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (size_t depth = 0; depth <= STACK_DEPTH; depth++) {
			struct stack_machine machine = machine_of(64, true);

			while (machine.depth < depth)
				machine_push(&machine, reg("di"));
			machine_apply(&machine, &(Dwarf_Op){ .atom = cases[i].atom });
			CU_ASSERT_EQUAL(machine.is_stuck,
					depth < cases[i].takes ||
						(cases[i].grows && depth == STACK_DEPTH));
		}
	}
}

/* The entries are read from memory, so that nothing folds. */
static bool read_entry(UNUSED const struct expr *load, uint64_t address, uint64_t *value,
		       void *entries)
{
	*value = ((const uint64_t *)entries)[address];
	return true;
}

static int64_t computed(struct stack_machine machine, unsigned int atom, int64_t a, int64_t b)
{
	uint64_t entries[] = { low_bits(a, machine.word_bits), low_bits(b, machine.word_bits) };
	uint64_t value;

	for (int i = 0; i < 2; i++)
		machine_push(&machine,
			     expr_load(arena, expr_constant(arena, i), machine.word_bits / 8));
	machine_apply(&machine, &(Dwarf_Op){ .atom = atom });
	REQUIRE(!machine.is_stuck);
	REQUIRE(expr_interpret(machine_pop(&machine),
			       &(struct hit_state){ NULL, read_entry, entries }, &value));
	return sign_extend(value, machine.word_bits);
}

static void generic_entries_are_signed_words(void)
{
	static const struct {
		unsigned int atom;
		int64_t a, b, result;
	} cases[] = {
		{ DW_OP_minus, 2, 7, -5 }, { DW_OP_mul, -3, 5, -15 }, { DW_OP_div, -7, 2, -3 },
		{ DW_OP_div, 7, -2, -3 },  { DW_OP_shra, -8, 1, -4 }, { DW_OP_shl, -1, 4, -16 },
		{ DW_OP_xor, -1, 5, -6 },  { DW_OP_lt, -1, 0, 1 },    { DW_OP_gt, -1, 0, 0 },
		{ DW_OP_le, -1, -1, 1 },   { DW_OP_le, 0, -1, 0 },    { DW_OP_ge, 0, -1, 1 },
		{ DW_OP_eq, -1, -1, 1 },   { DW_OP_ne, -1, -1, 0 },   { DW_OP_neg, 0, 5, -5 },
		{ DW_OP_not, 0, 5, -6 },   { DW_OP_abs, 0, -5, 5 },   { DW_OP_abs, 0, 5, 5 },
	};

	for (unsigned int bits = 32; bits <= 64; bits += 32) {
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
			CU_ASSERT_EQUAL(computed(machine_of(bits, true), cases[i].atom, cases[i].a,
						 cases[i].b),
					cases[i].result);
		CU_ASSERT_EQUAL(computed(machine_of(bits, true), DW_OP_shr, -1, bits - 4), 15);
	}
}

static void a_remainder_is_unsigned_only_for_gcc(void)
{
	CU_ASSERT_EQUAL(computed(machine_of(64, true), DW_OP_mod, -7, 4), 1);
	CU_ASSERT_EQUAL(computed(machine_of(64, false), DW_OP_mod, -7, 4), -3);
}

static bool takes_a_masked_int(bool is_from_gcc, unsigned int atom)
{
	struct stack_machine machine = machine_of(64, is_from_gcc);

	machine_push(&machine, expr_bits(arena, reg("di"), 0, 32));
	machine_push(&machine, expr_constant(arena, 2));
	machine_apply(&machine, &(Dwarf_Op){ .atom = atom });
	return !machine.is_stuck;
}

static void llvm_is_not_believed_where_the_sign_matters(void)
{
	static const unsigned int signed_ones[] = { DW_OP_div, DW_OP_mod, DW_OP_shra, DW_OP_lt };
	static const unsigned int others[] = { DW_OP_plus, DW_OP_mul, DW_OP_shr, DW_OP_eq };

	for (size_t i = 0; i < ARRAY_SIZE(signed_ones); i++) {
		CU_ASSERT(takes_a_masked_int(true, signed_ones[i]));
		CU_ASSERT_FALSE(takes_a_masked_int(false, signed_ones[i]));
		CU_ASSERT(takes_a_masked_int(false, others[i]));
	}
}

SUITE(stack_machine, TEST(entries_move_as_the_standard_says),
      TEST(too_few_or_too_many_entries_leave_it_stuck), TEST(generic_entries_are_signed_words),
      TEST(a_remainder_is_unsigned_only_for_gcc),
      TEST(llvm_is_not_believed_where_the_sign_matters));
