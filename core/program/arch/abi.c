// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs a prototype through the rules in psabi.c, and keeps count of registers and stack. */
#include "program/arch/abi.h"

#include "program/arch/psabi.h"

#define MAY_BE_NONTRIVIAL                                                                      \
	"its place depends on whether a class is passed by hidden reference, which the debug " \
	"information does not say"

static size_t register_count(const struct convention *convention)
{
	size_t count = 0;

	while (convention->arguments && convention->arguments[count])
		count++;
	return count;
}

const struct fetch *abi_integer_argument(struct arena *arena, const struct arch *arch,
					 const struct convention *convention, uint64_t index)
{
	size_t count = register_count(convention);

	if (index < count)
		return fetch_register(arena, convention->arguments[index]);
	if (!convention->arguments || convention->stack_offset < 0)
		return NULL;
	return fetch_memory(arena, fetch_register(arena, arch->stack_pointer),
			    convention->stack_offset +
				    (int64_t)((index - count) * arch->word_size));
}

size_t abi_unused_registers(const struct arch *arch, const struct prototype *prototype)
{
	return prototype->is_variadic && arch->c.rules == &psabi_i386 ? register_count(&arch->c)
								      : 0;
}

struct location lose_track(struct cursor *cursor, const char *why)
{
	cursor->why_lost = why;
	return location_missing(why);
}

struct location in_next_register(struct cursor *cursor)
{
	return location_of(LOCATION_VALUE, cursor->registers[cursor->integers++], 0);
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
	return location_of(LOCATION_MEMORY, fetch_register(cursor->arena, arch->stack_pointer),
			   arch->c.stack_offset + (int64_t)offset);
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
	const struct fetch *address = pointer.operand.base;

	if (pointer.kind == LOCATION_MISSING)
		return pointer;
	if (pointer.kind == LOCATION_MEMORY)
		address = fetch_memory(cursor->arena, address, pointer.operand.addend);
	return location_of(LOCATION_MEMORY, address, 0);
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
	/* A class that is not trivial is returned in memory, so for a large one that is no matter.
	 */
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
				 .register_count = register_count(&arch->c),
				 .integers = abi_unused_registers(arch, prototype),
				 .is_variadic = prototype->is_variadic };
	enum returned returned = arch->c.rules->result_address_apart
					 ? RETURNED_AS_PASSED
					 : how_returned(&cursor, prototype->result);

	for (size_t i = 0; i < cursor.register_count; i++)
		cursor.registers[i] = fetch_register(arena, arch->c.arguments[i]);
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
	static const struct fetch retval = { .kind = FETCH_RETVAL };
	const char *second = arch->c.second_result;
	struct cursor cursor = { .arena = arena,
				 .arch = arch,
				 .registers = { &retval,
						second ? fetch_register(arena, second) : NULL },
				 .register_count = second ? 2 : 1,
				 .is_variadic = prototype->is_variadic };

	if (prototype->result->kind == TYPE_VOID)
		return location_missing("the function returns nothing");
	switch (how_returned(&cursor, prototype->result)) {
	case RETURNED_AS_PASSED:
		return place(&cursor, prototype->result);
	case RETURNED_IN_FLOATS:
		return location_missing(IN_VECTOR);
	case RETURNED_IN_MEMORY:
		return arch->c.rules->returns_result_address
			       ? location_of(LOCATION_MEMORY, &retval, 0)
			       : location_missing(
					 "it is returned in memory, whose address is gone by then");
	default:
		return location_missing(
			"the calling convention does not show where it is returned");
	}
}
