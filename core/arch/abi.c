// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arch/abi.h"

#define IN_VECTOR "it is in a floating-point or vector register, which probes cannot read"
#define UNKNOWN "the calling convention does not show where it is passed"
#define MOST_FIELDS 256

enum word_class {
	CLASS_NONE,
	CLASS_FLOAT,
	CLASS_INTEGER,
};

/* How a value of up to two words would travel in registers. */
struct shape {
	enum word_class words[2];
	bool in_memory, is_unknown;
	unsigned int fields;
};

struct cursor {
	struct arena *arena;
	const struct arch *arch;
	size_t integers, floats;
	uint64_t stack;
	bool is_lost;
};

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

static void classify(const struct type *type, uint64_t bit, unsigned int bit_size,
		     struct shape *shape)
{
	struct members members = {};
	uint64_t last = bit + (bit_size ?: 8 * type->size) - 1;

	bool is_aggregate = type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY;

	if (++shape->fields > MOST_FIELDS || type->is_not_simple || type->kind == TYPE_OTHER ||
	    (!is_aggregate && (!type->size || type->size > 8 || last >= 128 || last < bit))) {
		shape->is_unknown = true;
	} else if (type->kind == TYPE_STRUCT) {
		shape->is_unknown |= !type->source->members(type, &members);
		vec_each(member, &members)
			classify(member->type, bit + member->bit_offset, member->bit_size, shape);
	} else if (type->kind == TYPE_ARRAY) {
		const struct type *element = type_inner(type);

		for (uint64_t i = 0; i < type->length && !shape->is_unknown; i++)
			classify(element, bit + 8 * i * element->size, 0, shape);
	} else {
		enum word_class class = type->kind == TYPE_FLOAT ? CLASS_FLOAT : CLASS_INTEGER;

		shape->in_memory |= !bit_size && bit % (8 * type->size); /* packed */
		for (uint64_t word = bit / 64; word <= last / 64; word++)
			shape->words[word] = MAXIMUM(shape->words[word], class);
	}
}

static struct shape shape_of(const struct arch *arch, const struct type *type)
{
	struct shape shape = {};

	if (type->kind != TYPE_STRUCT) {
		classify(type, 0, 0, &shape);
		shape.is_unknown |= type->size > arch->word_size;
		return shape;
	}
	if (type->size > 16) {
		shape.in_memory = true;
		shape.is_unknown = type->is_not_simple || !arch->c.classifies_eightbytes;
		return shape;
	}
	classify(type, 0, 0, &shape);
	shape.is_unknown |= !arch->c.small_structs_in_pairs || !shape.words[0];
	if (!arch->c.classifies_eightbytes)
		shape.is_unknown |= shape.in_memory || shape.fields > 2 + (type->size > 8);
	return shape;
}

static struct location on_stack(struct cursor *cursor, const struct type *type)
{
	const struct arch *arch = cursor->arch;
	int64_t offset = (int64_t)(arch->c.stack_offset + cursor->stack);

	/* Only s390x is big-endian, and there a narrow value ends its slot. */
	if (arch->entry_frame_size > 8 && type->size < arch->word_size)
		offset += (int64_t)(arch->word_size - type->size);
	cursor->stack += (type->size + arch->word_size - 1) / arch->word_size * arch->word_size;
	return location_of(LOCATION_MEMORY, fetch_register(cursor->arena, arch->stack_pointer),
			   offset);
}

static struct location in_next_register(struct cursor *cursor, enum word_class class)
{
	const struct convention *convention = &cursor->arch->c;

	if (class == CLASS_INTEGER)
		return location_of(
			LOCATION_VALUE,
			fetch_register(cursor->arena, convention->arguments[cursor->integers++]),
			0);
	cursor->floats += class == CLASS_FLOAT;
	cursor->integers += convention->floats_take_a_slot;
	return location_missing(IN_VECTOR);
}

static struct location place(struct cursor *cursor, const struct type *type)
{
	const struct convention *convention = &cursor->arch->c;
	struct location pieces = { .kind = LOCATION_PIECES };
	struct shape shape = shape_of(cursor->arch, type);
	size_t integers = (shape.words[0] == CLASS_INTEGER) + (shape.words[1] == CLASS_INTEGER);
	size_t floats = (shape.words[0] == CLASS_FLOAT) + (shape.words[1] == CLASS_FLOAT);
	bool fits = cursor->integers + integers <= register_count(convention) &&
		    cursor->floats + floats <= convention->float_count;

	if (!register_count(convention) && !type->is_not_simple && type->kind != TYPE_OTHER &&
	    !cursor->is_lost)
		return on_stack(cursor, type);
	/* What happens when registers run short is followed for integers, and on x86-64 for all. */
	if (!convention->classifies_eightbytes && type->kind == TYPE_STRUCT)
		shape.is_unknown |= floats || !fits;
	cursor->is_lost |=
		shape.is_unknown || (floats && !fits && !convention->classifies_eightbytes);
	if (cursor->is_lost)
		return location_missing(UNKNOWN);
	if (shape.in_memory || !fits)
		return on_stack(cursor, type);
	if (type->size <= 8)
		return in_next_register(cursor, shape.words[0]);
	for (size_t word = 0; word < 2; word++)
		vec_push(cursor->arena, &pieces.pieces,
			 (struct piece){ in_next_register(cursor, shape.words[word]), 64 });
	return pieces;
}

struct location *abi_place_parameters(struct arena *arena, const struct arch *arch,
				      const struct prototype *prototype)
{
	struct location *locations =
		arena_alloc(arena, prototype->parameters.count + 1, sizeof(*locations));
	struct cursor cursor = { .arena = arena, .arch = arch };

	if (prototype->result->kind == TYPE_STRUCT && !arch->c.result_pointer_apart) {
		struct shape shape = shape_of(arch, prototype->result);

		cursor.is_lost = shape.is_unknown;
		cursor.integers = shape.in_memory;
	}
	for (size_t i = 0; i < prototype->parameters.count; i++)
		locations[i] = place(&cursor, prototype->parameters.at[i].type);
	return locations;
}

struct location abi_place_result(struct arena *arena, const struct arch *arch,
				 const struct type *type)
{
	static const struct fetch retval = { .kind = FETCH_RETVAL };
	struct location pieces = { .kind = LOCATION_PIECES };
	struct shape shape = shape_of(arch, type);

	if (type->kind == TYPE_VOID)
		return location_missing("the function returns nothing");
	if (type->kind == TYPE_FLOAT)
		return location_missing(IN_VECTOR);
	if (arch->c.classifies_eightbytes && shape.in_memory && !shape.is_unknown)
		return location_of(LOCATION_MEMORY, &retval, 0);
	if (shape.is_unknown || (shape.words[0] != CLASS_INTEGER && !arch->c.classifies_eightbytes))
		return location_missing(UNKNOWN);
	if (type->size <= 8)
		return shape.words[0] == CLASS_INTEGER ? location_of(LOCATION_VALUE, &retval, 0)
						       : location_missing(IN_VECTOR);
	for (size_t word = 0; word < 2; word++) {
		struct location place = location_of(LOCATION_VALUE, &retval, 0);

		if (shape.words[word] != CLASS_INTEGER)
			place = location_missing(IN_VECTOR);
		else if (word && shape.words[0] == CLASS_INTEGER)
			place = arch->c.second_result
					? location_of(LOCATION_VALUE,
						      fetch_register(arena, arch->c.second_result),
						      0)
					: location_missing(UNKNOWN);
		vec_push(arena, &pieces.pieces, (struct piece){ place, 64 });
	}
	return pieces;
}
