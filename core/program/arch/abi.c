// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Calling conventions: where a function's arguments are when it is entered.
 *
 * DWARF ought to say that, but often cannot: BTF and stripped files have no locations at all,
 * unoptimised code describes only the stack slots that the prologue has yet to fill, and nothing
 * describes a result. So the places are worked out from the prototype, as the compiler did. On
 * x86-64:
 *
 *	struct big f(double a, struct pair b, int c);
 *
 *	the result  too large for registers, so a hidden pointer to it takes %rdi
 *	a           %xmm0, which leaves the integer registers alone
 *	b           two words, in %rsi and %rdx
 *	c           %rcx
 *
 * So $arg1 is no parameter here, and c is $arg4. Each place depends on all that came before, which
 * is why one value whose passing is in doubt makes the rest unknown too.
 *
 * layout.c takes a type apart into its scalars. psabi.c has each architecture's rule for one value.
 * This file runs a prototype through those rules, with a cursor that counts what has been used up.
 */
#include "program/arch/abi.h"

#include "program/arch/psabi.h"

#define MAY_BE_NONTRIVIAL                                                                      \
	"its place depends on whether a class is passed by hidden reference, which the debug " \
	"information does not say"

struct location abi_integer_argument(struct arena *arena, const struct arch *arch,
				     const struct convention *convention, uint64_t index)
{
	const struct register_list *registers = &convention->arguments;

	if (index < registers->count)
		return location_value(register_expr(arena, arch, registers->at[index]));
	if (convention->stack_offset < 0)
		return location_missing("the calling convention does not pass it in a register");
	return location_memory(
		stack_address(arena, arch,
			      convention->stack_offset +
				      (int64_t)((index - registers->count) * arch->word_size)));
}

size_t abi_unused_registers(const struct arch *arch, const struct prototype *prototype)
{
	return prototype->is_variadic && arch->c.rules == &psabi_i386 ? arch->c.arguments.count : 0;
}

struct location lose_track(struct cursor *cursor, const char *why)
{
	cursor->why_lost = why;
	return location_missing(why);
}

struct location in_next_register(struct cursor *cursor)
{
	return location_value(cursor->registers[cursor->integers++]);
}

struct location in_next_vector_register(struct cursor *cursor)
{
	const struct arch *arch = cursor->arch;

	return location_value(expr_register(
		cursor->arena,
		arch_dwarf_register(cursor->arena, arch, arch->first_vector + cursor->floats++)));
}

struct location in_vector_register(struct arena *arena)
{
	return location_value(expr_register(
		arena, (struct machine_register){ REGISTER_VECTOR, NO_REGISTER, NULL }));
}

struct location on_stack(struct cursor *cursor, uint64_t size, uint64_t alignment)
{
	const struct arch *arch = cursor->arch;
	uint64_t offset = round_up_to(cursor->stack, alignment);

	if (cursor->why_stack_lost)
		return location_missing(cursor->why_stack_lost);
	cursor->stack = offset + round_up_to(size, arch->word_size);
	/* Only s390x is big-endian, and there a narrow value ends its slot. */
	if (arch->c.rules == &psabi_s390x)
		offset = cursor->stack - size;
	return location_memory(
		stack_address(cursor->arena, arch, arch->c.stack_offset + (int64_t)offset));
}

struct location in_words(struct cursor *cursor, uint64_t size)
{
	struct location pieces = { .kind = LOCATION_PIECES };
	uint64_t word = cursor->arch->word_size;

	if (!size)
		return location_missing("it is empty");
	if (!has_registers(cursor, 1))
		return on_stack(cursor, size, word);
	if (size <= word)
		return in_next_register(cursor);
	for (; size && has_registers(cursor, 1); size -= MINIMUM(size, word))
		vec_push(cursor->arena, &pieces.pieces,
			 (struct piece){ in_next_register(cursor), 8 * word });
	if (size)
		vec_push(cursor->arena, &pieces.pieces,
			 (struct piece){ on_stack(cursor, size, word), 8 * size });
	return pieces;
}

struct location by_reference(struct cursor *cursor)
{
	struct location pointer = in_words(cursor, cursor->arch->word_size);

	if (pointer.kind == LOCATION_MISSING)
		return pointer;
	return location_memory(location_word(cursor->arena, &pointer, cursor->arch->word_size));
}

static struct location place(struct cursor *cursor, const struct type *type)
{
	struct layout layout;

	if (cursor->why_lost)
		return location_missing(cursor->why_lost);
	if (type->passing == PASSED_BY_REFERENCE)
		return by_reference(cursor);
	layout_of(type, &layout);
	if (layout.may_be_nontrivial)
		return lose_track(cursor, MAY_BE_NONTRIVIAL);
	if (layout.is_unknown || type->kind == TYPE_ARRAY)
		return lose_track(cursor, UNKNOWN_PASSING);
	return cursor->arch->c.rules->pass(cursor, &layout);
}

static enum returned how_returned(const struct cursor *cursor, const struct type *type)
{
	const struct psabi *rules = cursor->arch->c.rules;
	enum returned returned;
	struct layout layout;

	if (type->kind == TYPE_VOID)
		return RETURNED_AS_PASSED;
	if (type->passing == PASSED_BY_REFERENCE)
		return RETURNED_IN_MEMORY;
	layout_of(type, &layout);
	if (layout.is_unknown)
		return type->kind == TYPE_STRUCT && type->size > rules->largest_struct_result
			       ? RETURNED_IN_MEMORY
			       : RETURNED_SOMEHOW;
	returned = rules->returned(cursor, &layout);
	/* A class that is not trivial is returned in memory, as a large one is in any case. */
	return layout.may_be_nontrivial && returned != RETURNED_IN_MEMORY ? RETURNED_SOMEHOW
									  : returned;
}

struct location *abi_place_parameters(struct arena *arena, const struct arch *arch,
				      const struct prototype *prototype)
{
	struct location *locations =
		arena_alloc(arena, prototype->parameters.count + 1, sizeof(*locations));
	struct cursor cursor = { .arena = arena,
				 .arch = arch,
				 .register_count = arch->c.arguments.count,
				 .integers = abi_unused_registers(arch, prototype),
				 .is_variadic = prototype->is_variadic };
	enum returned returned = arch->c.rules->result_address_apart
					 ? RETURNED_AS_PASSED
					 : how_returned(&cursor, prototype->result);

	for (size_t i = 0; i < cursor.register_count; i++)
		cursor.registers[i] = register_expr(arena, arch, arch->c.arguments.at[i]);
	if (returned == RETURNED_IN_MEMORY)
		by_reference(&cursor);
	else if (returned == RETURNED_SOMEHOW)
		lose_track(&cursor,
			   "its place depends on how the result is returned, which is not known");
	for (size_t i = 0; i < prototype->parameters.count; i++)
		locations[i] = place(&cursor, prototype->parameters.at[i].type);
	return locations;
}

struct location abi_place_result(struct arena *arena, const struct arch *arch,
				 const struct prototype *prototype)
{
	const struct expr *result = expr_node(arena, .kind = EXPR_RESULT);
	struct cursor cursor = { .arena = arena,
				 .arch = arch,
				 .registers = { result },
				 .register_count = 1,
				 .is_variadic = prototype->is_variadic };

	if (arch->c.second_result != NO_REGISTER)
		cursor.registers[cursor.register_count++] =
			register_expr(arena, arch, arch->c.second_result);
	if (prototype->result->kind == TYPE_VOID)
		return location_missing("the function returns nothing");
	switch (how_returned(&cursor, prototype->result)) {
	case RETURNED_AS_PASSED:
		return place(&cursor, prototype->result);
	case RETURNED_IN_FLOATS:
		return in_vector_register(arena);
	case RETURNED_IN_MEMORY:
		return arch->c.rules->returns_result_address
			       ? location_memory(result)
			       : location_missing(
					 "it is returned in memory, whose address is gone by then");
	default:
		return location_missing(
			"the calling convention does not show where it is returned");
	}
}
