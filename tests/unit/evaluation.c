// SPDX-License-Identifier: LGPL-2.1-or-later
/* DWARF location expressions, evaluated in the frame of a fixture's function. */
#include "locations.h"
#include "program/dwarf/internal.h"
#include "program/target.h"

/* At the entry of use(), or at its return. It has no frame, and its frame base is the CFA. */
static const char *evaluated_in(const char *file, bool is_at_entry, const Dwarf_Op *ops,
				size_t count)
{
	struct function_copies copies;
	struct debuginfo *debuginfo;
	struct location location;
	struct code_point point;
	struct binary *binary;

	ASSERT_OK(binary_open(&context, OUR_ROOT, file, &binary));
	debuginfo = target_debuginfo(user_target_new(binary, NULL));
	REQUIRE(debuginfo);
	copies = debuginfo_named(debuginfo, "use");
	REQUIRE(copies.count == 1);
	point = (struct code_point){ .copy = copies.at[0],
				     .address = is_at_entry ? copies.at[0]->entry
							    : copies.at[0]->ranges.at[0].end - 1 };
	location = evaluate_location(arena, &point, NULL, ops, count);
	return location_text(&location);
}

static const char *evaluated(bool is_at_entry, const Dwarf_Op *ops, size_t count)
{
	return evaluated_in("quirks.gcc-O2", is_at_entry, ops, count);
}

#define OP(name, ...)                                                         \
	{                                                                     \
		.atom = DW_OP_##name, .number = (Dwarf_Word)(__VA_ARGS__ + 0) \
	}
#define EXPECT_AT(is_at_entry, text, ...)                                       \
	expect_text(evaluated(is_at_entry, (const Dwarf_Op[]){ __VA_ARGS__ },   \
			      ARRAY_SIZE(((const Dwarf_Op[]){ __VA_ARGS__ }))), \
		    text)
#define EXPECT(text, ...) EXPECT_AT(false, text, __VA_ARGS__)

static void places(void)
{
	EXPECT("%di", OP(reg5));
	EXPECT("%xmm1", OP(reg18));
	EXPECT("at %bx + 16", OP(breg3, 16));
	EXPECT("at load8(%bx) + 4", OP(breg3), OP(deref), OP(plus_uconst, 4));
	EXPECT("at tls(16)", OP(const8u, 16), OP(form_tls_address));
	EXPECT("{32: %ax; 32: missing: it is optimised out here; 64: 7}", OP(reg0), OP(piece, 4),
	       OP(piece, 4), OP(lit7), OP(stack_value), OP(piece, 8));
}

static void frame_slots_are_empty_at_the_entry(void)
{
	EXPECT("at %sp + -16", OP(fbreg, -24));
	EXPECT_AT(true, "unstored", OP(fbreg, -24));
	EXPECT_AT(true, "unstored", OP(fbreg, -24), OP(deref));
	EXPECT_AT(true, "at %sp + 16", OP(fbreg, 8));
}

static void formulas_are_kept(void)
{
	EXPECT("%di + -1", OP(breg5), OP(lit1), OP(minus), OP(stack_value));
	EXPECT("bits(load8(%bx + 16), 2, 3)", OP(breg3, 16), OP(deref), OP(lit2), OP(shr), OP(lit7),
	       OP(and), OP(stack_value));
	EXPECT("at (%si * 4) + %di", OP(breg4), OP(lit4), OP(mul), OP(breg5), OP(plus));
	EXPECT("%ax - unavailable(it is no longer kept here, only at the function's entry)",
	       OP(breg0), OP(entry_value), OP(minus), OP(stack_value));
	EXPECT("%ax s/ %dx", OP(breg0), OP(breg1), OP(div), OP(stack_value));
}

/* A branch counts bytes from its own end. Here every operation is as long as a branch. */
static const char *branched(Dwarf_Op *ops, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		ops[i].offset = 3 * i;
		ops[i].number *= ops[i].atom == DW_OP_bra || ops[i].atom == DW_OP_skip ? 3 : 1;
	}
	return evaluated(false, ops, count);
}

#define BRANCHED(...) \
	branched((Dwarf_Op[]){ __VA_ARGS__ }, ARRAY_SIZE(((Dwarf_Op[]){ __VA_ARGS__ })))
#define SEVEN_IF_TRUE_ELSE_NINE OP(bra, 2), OP(lit9), OP(skip, 1), OP(lit7), OP(stack_value)

static void branches_become_choices(void)
{
	expect_text(BRANCHED(OP(lit1), SEVEN_IF_TRUE_ELSE_NINE), "7");
	expect_text(BRANCHED(OP(lit0), SEVEN_IF_TRUE_ELSE_NINE), "9");
	expect_text(BRANCHED(OP(breg5), SEVEN_IF_TRUE_ELSE_NINE), "choice((%di eq 0) ^ 1, 7, 9)");
	expect_text(BRANCHED(OP(entry_value), SEVEN_IF_TRUE_ELSE_NINE),
		    "missing: it is no longer kept here, only at the function's entry");
	/* Doubles 1 while it counts down from 3. */
	expect_text(BRANCHED(OP(lit1), OP(lit3), OP(swap), OP(dup), OP(plus), OP(swap), OP(lit1),
			     OP(minus), OP(dup), OP(bra, -8), OP(drop), OP(stack_value)),
		    "8");
}

static void endless_and_stray_branches_have_no_value(void)
{
	Dwarf_Op into_an_operation[] = { OP(skip, 1),
					 { .atom = DW_OP_const2u, .offset = 3 },
					 { .atom = DW_OP_lit1, .offset = 6 } };

	expect_text(BRANCHED(OP(lit1), OP(skip, -1)), "opaque(1)");
	expect_text(BRANCHED(OP(lit1), OP(skip, -5)), "opaque(1)");
	expect_text(BRANCHED(SEVEN_IF_TRUE_ELSE_NINE), "missing: its location is malformed");
	expect_text(evaluated(false, into_an_operation, ARRAY_SIZE(into_an_operation)), "opaque()");
	CU_ASSERT_PTR_NOT_NULL(strstr(
		BRANCHED(OP(breg5), OP(lit1), OP(shr), OP(dup), OP(bra, -4), OP(stack_value)),
		"opaque("));
}

static bool has_piece(const char *file, const Dwarf_Op *ops, size_t count)
{
	return !strstr(evaluated_in(file, false, ops, count), "missing");
}

#define HAS_PIECE(file, size, ...)                                                           \
	has_piece(file, (const Dwarf_Op[]){ __VA_ARGS__, OP(stack_value), OP(piece, size) }, \
		  ARRAY_SIZE(((const Dwarf_Op[]){ __VA_ARGS__ })) + 2)

static void pieces_that_llvm_miscomputes_are_missing(void)
{
	const char *llvm = "quirks.clang-O2";

	CU_ASSERT_FALSE(HAS_PIECE(llvm, 4, OP(breg7, 88)));
	CU_ASSERT_FALSE(HAS_PIECE(llvm, 8, OP(breg7, 16), OP(lit8), OP(shr)));
	CU_ASSERT_FALSE(HAS_PIECE(llvm, 1, OP(lit0), OP(breg3), OP(or), OP(lit8), OP(shr)));
	CU_ASSERT_FALSE(HAS_PIECE(llvm, 8, OP(breg3), OP(lit16), OP(shl)));
	CU_ASSERT(HAS_PIECE("quirks.gcc-O2", 1, OP(lit0), OP(breg3), OP(or), OP(lit8), OP(shr)));
	CU_ASSERT(HAS_PIECE(llvm, 8, OP(breg7, 88)));
	CU_ASSERT(HAS_PIECE(llvm, 1, OP(breg3), OP(lit8), OP(shr)));
	CU_ASSERT(HAS_PIECE(llvm, 1, OP(breg7, 16), OP(deref), OP(lit8), OP(shr)));
}

static void damaged_expressions_have_no_value(void)
{
	Dwarf_Op flood[100];

	for (size_t i = 0; i < ARRAY_SIZE(flood); i++)
		flood[i] = (Dwarf_Op)OP(lit1);
	CU_ASSERT_PTR_NOT_NULL(after_prefix(evaluated(false, flood, ARRAY_SIZE(flood)), "opaque("));
	EXPECT("missing: its location is malformed", OP(stack_value));
	EXPECT("opaque(1)", OP(lit1), OP(plus));
	EXPECT("opaque(%di)", OP(reg5), OP(lit1));
	EXPECT("{32: opaque()}", OP(reg5),
	       { .atom = DW_OP_bit_piece, .number = 32, .number2 = 40 });
}

SUITE(evaluation, TEST(places), TEST(frame_slots_are_empty_at_the_entry), TEST(formulas_are_kept),
      TEST(branches_become_choices), TEST(endless_and_stray_branches_have_no_value),
      TEST(pieces_that_llvm_miscomputes_are_missing), TEST(damaged_expressions_have_no_value));
