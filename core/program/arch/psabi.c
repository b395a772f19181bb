// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Where each architecture's C convention puts one value. Where compilers disagree, or the debug
 * information cannot show what decides, the rules give up and say why.
 * tests/cli/test_conventions.py compares them with the compilers' own locations.
 */
#include "program/arch/psabi.h"

#define MAY_BE_PACKED                                                                            \
	"its place depends on whether a struct is packed, which the debug information does not " \
	"say"
#define EMPTY_CLASS "compilers disagree on whether an empty class before it takes a place"
#define WIDE_VALUE "its place depends on how the compiler passes a vector or a value of 16 bytes"
#define FLOAT_ABI "its place depends on whether floats are passed in registers of their own"

static bool is_struct(const struct layout *layout)
{
	return layout->type->kind == TYPE_STRUCT;
}

/*
 * The alignment of a value that is to follow @offset bytes, within what the convention honours.
 * @stated is what the source asks for. What a struct's members imply may have been undone by
 * packing, so if that would make a difference the answer is 0.
 */
static uint64_t alignment_at(const struct layout *layout, uint64_t offset, uint64_t stated,
			     uint64_t least, uint64_t most)
{
	uint64_t implied = MINIMUM(layout->widest, most);

	stated = MINIMUM(MAXIMUM(stated, least), most);
	if (implied <= stated || layout->type->size % implied)
		return stated;
	return is_struct(layout) && round_up_to(offset, implied) != round_up_to(offset, stated)
		       ? 0
		       : implied;
}

static uint64_t stated_alignment(const struct layout *layout)
{
	return is_struct(layout) ? MAXIMUM(layout->type->alignment, layout->member_alignment) : 0;
}

static struct location on_aligned_stack(struct cursor *cursor, const struct layout *layout,
					uint64_t stated, uint64_t most)
{
	uint64_t alignment =
		alignment_at(layout, cursor->stack, stated, cursor->arch->word_size, most);

	if (!alignment)
		cursor->why_stack_lost = MAY_BE_PACKED;
	return on_stack(cursor, layout->type->size, alignment ?: 1);
}

/* For a value that is aligned to two words. False if that cannot be known. */
static bool skip_odd_register(struct cursor *cursor, const struct layout *layout, uint64_t stated)
{
	uint64_t word = cursor->arch->word_size;
	uint64_t alignment = alignment_at(layout, cursor->integers * word, stated, word, 2 * word);

	if (alignment > word)
		cursor->integers += cursor->integers % 2;
	return alignment;
}

enum word_class {
	CLASS_NONE,
	CLASS_FLOAT,
	CLASS_INTEGER,
};

/* A value of up to 16 bytes: each 8 take a register of their class, or all go on the stack. */
static struct location x86_64_eightbytes(struct cursor *cursor, const struct layout *layout)
{
	struct location pieces = { .kind = LOCATION_PIECES };
	enum word_class words[2] = {};
	size_t integers, floats;

	for (const struct scalar *each = layout->scalars; each < layout->scalars + layout->count;
	     each++)
		for (uint64_t word = each->bit_offset / 64;
		     64 * word < each->bit_offset + each->bit_size; word++)
			words[word] =
				MAXIMUM(words[word],
					each->kind == SCALAR_FLOAT ? CLASS_FLOAT : CLASS_INTEGER);
	integers = (words[0] == CLASS_INTEGER) + (words[1] == CLASS_INTEGER);
	floats = (words[0] == CLASS_FLOAT) + (words[1] == CLASS_FLOAT);
	/* Unnamed bitfields are missing from DWARF, and may be what seems to be padding. */
	if (!words[0] || (!words[1] && layout->type->size > 8 && stated_alignment(layout) < 16))
		return lose_track(cursor, UNKNOWN_PASSING);
	if (integers && floats && cursor->why_stack_lost)
		return lose_track(cursor, cursor->why_stack_lost);
	if (!has_registers(cursor, integers) || cursor->floats + floats > 8) {
		/* Before version 18, clang split an __int128, and aligned it to 8 only. */
		if (layout->widest == 16 && !is_struct(layout) &&
		    (has_registers(cursor, 1) || cursor->stack % 16))
			return lose_track(cursor, WIDE_VALUE);
		return on_aligned_stack(cursor, layout, stated_alignment(layout), 16);
	}
	for (size_t word = 0; word < 2 && words[word]; word++)
		vec_push(cursor->arena, &pieces.pieces,
			 (struct piece){ words[word] == CLASS_INTEGER
						 ? in_next_register(cursor)
						 : in_next_vector_register(cursor),
					 64 });
	return layout->type->size > 8 ? pieces : pieces.pieces.at[0].location;
}

/* A long double goes in memory and a _Float128 does not. A wide vector depends on -mavx. */
static bool has_wide_float(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->scalars[i].kind == SCALAR_FLOAT && layout->scalars[i].bit_size > 64)
			return true;
	return layout->has_vector;
}

static bool x86_64_is_in_memory(const struct layout *layout)
{
	if (layout->type->size > 16)
		return !layout->has_vector || layout->widest < layout->type->size;
	return layout->is_misaligned;
}

static struct location x86_64_pass(struct cursor *cursor, const struct layout *layout)
{
	if (x86_64_is_in_memory(layout))
		return on_aligned_stack(cursor, layout, stated_alignment(layout), 4096);
	if (!layout->count && layout->type->size <= 1)
		return location_missing("it is empty");
	if (!has_wide_float(layout) && !layout->has_more)
		return x86_64_eightbytes(cursor, layout);
	if (layout->count > 1 || layout->widest < 8)
		return lose_track(cursor, WIDE_VALUE);
	cursor->why_stack_lost = WIDE_VALUE;
	return location_missing(WIDE_VALUE);
}

static enum returned x86_64_returned(UNUSED const struct cursor *cursor,
				     const struct layout *layout)
{
	if (x86_64_is_in_memory(layout))
		return is_struct(layout) ? RETURNED_IN_MEMORY : RETURNED_SOMEHOW;
	if (has_wide_float(layout))
		return is_struct(layout) || layout->type->size > 16 ? RETURNED_SOMEHOW
								    : RETURNED_IN_FLOATS;
	return layout->has_more ? RETURNED_SOMEHOW : RETURNED_AS_PASSED;
}

const struct psabi psabi_x86_64 = { .pass = x86_64_pass,
				    .returned = x86_64_returned,
				    .returns_result_address = true,
				    .largest_struct_result = 16 };

/* Only the kernel has argument registers, by -mregparm=3. */
static struct location i386_pass(struct cursor *cursor, const struct layout *layout)
{
	uint64_t size = layout->type->size;

	/* gcc aligns a struct on the stack if a member's type is aligned, and clang does not. */
	if (layout->has_vector ||
	    (MAXIMUM(layout->widest, layout->member_alignment) >= 16 && cursor->stack % 16))
		return lose_track(cursor, WIDE_VALUE);
	if (!layout->count && size)
		return lose_track(cursor, EMPTY_CLASS);
	if (has_registers(cursor, 1) && (is_struct(layout) || layout->float_count))
		return lose_track(cursor, UNKNOWN_PASSING);
	if (!has_registers(cursor, words_for(cursor, size)))
		cursor->integers = cursor->register_count;
	return in_words(cursor, size);
}

static enum returned i386_returned(const struct cursor *cursor, const struct layout *layout)
{
	const struct type *type = layout->type;

	/* The kernel is built with -freg-struct-return too. */
	if (is_struct(layout))
		return cursor->arch->c.arguments.count && type->size <= 8 ? RETURNED_SOMEHOW
									  : RETURNED_IN_MEMORY;
	if (type->kind == TYPE_OTHER || type->size == 16)
		return RETURNED_SOMEHOW;
	return type->kind == TYPE_FLOAT ? RETURNED_IN_FLOATS : RETURNED_AS_PASSED;
}

const struct psabi psabi_i386 = { .pass = i386_pass,
				  .returned = i386_returned,
				  .returns_result_address = true,
				  .largest_struct_result = 8 };

/* Arm's conventions count the alignment of a struct's members, and not that of the struct. */
static struct location arm64_pass(struct cursor *cursor, const struct layout *layout)
{
	size_t floats = homogeneous_count(layout, 4);
	uint64_t size = layout->type->size;

	if ((layout->has_vector && layout->widest != 8 && layout->widest != 16) ||
	    (layout->has_more && layout->has_union) || (floats && layout->has_empty_member))
		return lose_track(cursor, UNKNOWN_PASSING);
	if (floats) {
		cursor->floats += floats;
		return cursor->floats <= 8
			       ? in_vector_register(cursor->arena)
			       : on_aligned_stack(cursor, layout, layout->member_alignment, 16);
	}
	if (size > 16)
		return by_reference(cursor);
	if (size == 16 && !skip_odd_register(cursor, layout, layout->member_alignment))
		return lose_track(cursor, MAY_BE_PACKED);
	if (has_registers(cursor, words_for(cursor, size)))
		return in_words(cursor, size);
	cursor->integers = cursor->register_count;
	return on_aligned_stack(cursor, layout, layout->member_alignment, 16);
}

static enum returned arm64_returned(UNUSED const struct cursor *cursor, const struct layout *layout)
{
	return layout->type->size > 16 && !homogeneous_count(layout, 4) ? RETURNED_IN_MEMORY
									: RETURNED_AS_PASSED;
}

const struct psabi psabi_arm64 = { .pass = arm64_pass,
				   .returned = arm64_returned,
				   .result_address_apart = true,
				   .largest_struct_result = 64 };

/* A variadic function has the soft-float convention in every build. */
static bool arm_depends_on_float_abi(const struct cursor *cursor, const struct layout *layout)
{
	return layout->has_vector || (homogeneous_count(layout, 4) && !cursor->is_variadic);
}

static struct location arm_pass(struct cursor *cursor, const struct layout *layout)
{
	if (arm_depends_on_float_abi(cursor, layout))
		return lose_track(cursor, FLOAT_ABI);
	if (!layout->count && layout->type->size)
		return lose_track(cursor, EMPTY_CLASS);
	if (!skip_odd_register(cursor, layout, layout->member_alignment))
		return lose_track(cursor, MAY_BE_PACKED);
	return has_registers(cursor, 1)
		       ? in_words(cursor, layout->type->size)
		       : on_aligned_stack(cursor, layout, layout->member_alignment, 8);
}

static enum returned arm_returned(const struct cursor *cursor, const struct layout *layout)
{
	if (layout->type->kind == TYPE_FLOAT)
		return RETURNED_IN_FLOATS;
	if (arm_depends_on_float_abi(cursor, layout))
		return RETURNED_SOMEHOW;
	return !type_is_scalar(layout->type) && layout->type->size > 4 ? RETURNED_IN_MEMORY
								       : RETURNED_AS_PASSED;
}

const struct psabi psabi_arm = { .pass = arm_pass,
				 .returned = arm_returned,
				 .largest_struct_result = 64 };

/* One or two floats, or a float and an integer. A pointer does not count as an integer. */
static bool riscv_may_use_floats(const struct layout *layout)
{
	return layout->float_count && layout->count <= 2 && layout->widest <= 8 &&
	       !layout->has_union && !layout->has_vector &&
	       layout->scalars[0].kind != SCALAR_POINTER &&
	       layout->scalars[layout->count - 1].kind != SCALAR_POINTER;
}

static struct location riscv_in_floats(struct cursor *cursor, const struct layout *layout)
{
	const struct scalar *integer = layout->scalars + (layout->scalars[0].kind == SCALAR_FLOAT);
	struct location pieces = { .kind = LOCATION_PIECES };
	struct piece rest = { in_vector_register(cursor->arena), integer->bit_offset };

	cursor->floats += layout->float_count;
	if (layout->float_count == layout->count)
		return rest.location;
	vec_push(cursor->arena, &pieces.pieces, rest);
	vec_push(cursor->arena, &pieces.pieces,
		 (struct piece){ in_next_register(cursor), integer->bit_size });
	rest.bit_size = 8 * layout->type->size - integer->bit_offset - integer->bit_size;
	vec_push(cursor->arena, &pieces.pieces, rest);
	return pieces;
}

/* Linux programs have the lp64d convention, and the kernel has no floats. */
static struct location riscv64_pass(struct cursor *cursor, const struct layout *layout)
{
	uint64_t size = layout->type->size;

	if (!layout->count && size)
		return lose_track(cursor, EMPTY_CLASS);
	if (layout->has_vector ||
	    (riscv_may_use_floats(layout) && (layout->has_empty_member || layout->has_bitfield)))
		return lose_track(cursor, UNKNOWN_PASSING);
	if (riscv_may_use_floats(layout) && cursor->floats + layout->float_count <= 8 &&
	    has_registers(cursor, layout->count - layout->float_count))
		return riscv_in_floats(cursor, layout);
	if (size > 16)
		return by_reference(cursor);
	return has_registers(cursor, 1)
		       ? in_words(cursor, size)
		       : on_aligned_stack(cursor, layout, stated_alignment(layout), 16);
}

static enum returned riscv64_returned(UNUSED const struct cursor *cursor,
				      const struct layout *layout)
{
	if (layout->type->size <= 16)
		return RETURNED_AS_PASSED;
	return riscv_may_use_floats(layout) ? RETURNED_SOMEHOW : RETURNED_IN_MEMORY;
}

const struct psabi psabi_riscv64 = { .pass = riscv64_pass,
				     .returned = riscv64_returned,
				     .largest_struct_result = 64 };

/*
 * POWER lays all arguments out in one sequence of words, and passes the first eight words in
 * registers. A value uses up its words even if it travels in a floating-point register.
 */
static struct location ppc64le_pass(struct cursor *cursor, const struct layout *layout)
{
	size_t floats = homogeneous_count(layout, 8);
	bool is_odd = (cursor->integers + cursor->stack / 8) % 2;
	uint64_t size = layout->type->size;
	struct location place;

	if ((is_odd && layout->widest >= 16) || (layout->has_vector && layout->widest != 16))
		return lose_track(cursor, WIDE_VALUE);
	if (floats && (layout->has_empty_member || stated_alignment(layout) >= 16))
		return lose_track(cursor, UNKNOWN_PASSING);
	if (is_odd && stated_alignment(layout) >= 16)
		in_words(cursor, 8);
	/* Each part of a complex number has a word of its own. */
	place = in_words(cursor, layout->type->is_complex ? MAXIMUM(size, 16) : size);
	return floats ? in_vector_register(cursor->arena) : place;
}

static enum returned ppc64le_returned(UNUSED const struct cursor *cursor,
				      const struct layout *layout)
{
	/* IBM's long double takes two registers, and IEEE's takes one. */
	if (layout->widest >= 16 && layout->type->size > 64)
		return RETURNED_SOMEHOW;
	if (homogeneous_count(layout, 8))
		return layout->has_empty_member || layout->widest > 16 ? RETURNED_SOMEHOW
								       : RETURNED_IN_FLOATS;
	return layout->type->size > 16 ? RETURNED_IN_MEMORY : RETURNED_AS_PASSED;
}

const struct psabi psabi_ppc64le = { .pass = ppc64le_pass,
				     .returned = ppc64le_returned,
				     .largest_struct_result = 128 };

static struct location s390x_pass(struct cursor *cursor, const struct layout *layout)
{
	uint64_t size = layout->type->size;
	bool is_float = layout->count == 1 && layout->float_count;

	if (layout->has_vector)
		return lose_track(cursor, WIDE_VALUE);
	if (!size || size > 8 || size & (size - 1) || layout->type->is_complex)
		return by_reference(cursor);
	if (!is_float)
		return in_words(cursor, size);
	/* A struct counts as a float if that is its only member, and not in an array or a union. */
	if (layout->has_union || layout->has_array || layout->has_empty_member ||
	    layout->widest != size)
		return lose_track(cursor, UNKNOWN_PASSING);
	return ++cursor->floats <= 4 ? in_vector_register(cursor->arena)
				     : on_stack(cursor, size, 8);
}

static enum returned s390x_returned(UNUSED const struct cursor *cursor, const struct layout *layout)
{
	if (layout->type->is_vector)
		return RETURNED_SOMEHOW;
	return type_is_scalar(layout->type) && layout->type->size <= 8 ? RETURNED_AS_PASSED
								       : RETURNED_IN_MEMORY;
}

const struct psabi psabi_s390x = { .pass = s390x_pass, .returned = s390x_returned };
