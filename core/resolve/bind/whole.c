// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Walks a type, and the object with it, down to its scalars. What is in memory stays small however
 * long it is, since a sequence has one shape for all its elements.
 *
 * A pointer within a value is followed only where it is how the value is kept, as in a string, a
 * slice or a char *. Any other is shown as an address, so a list or a cycle cannot run away.
 */
#include "resolve/bind/whole.h"

#include "resolve/bind/interfaces.h"
#include "resolve/bind/select.h"
#include "resolve/bind/storing.h"
#include "resolve/bind/type_lookup.h"

/* The limits that the manual states. */
#define DEEPEST_VALUE 8
#define MOST_PARTS 256
#define FEWEST_ELEMENTS 4
/* A variant's parts count once for the value, and this bounds them over all its variants. */
#define MOST_SHAPES 2048
#define MOST_FOLLOWED 4

struct budget {
	size_t parts, shapes;
};

/* Where in the whole value the walk has come to. */
struct position {
	struct budget *budget;
	unsigned int depth;
	bool is_in_sequence, is_in_union;
};

static struct shape shape_at(const struct walk *walk, struct position position);

static struct shape unavailable(const struct walk *walk, err_t error)
{
	return shape_unavailable(walk->arena, error_text(walk->arena, error));
}

/* A sequence of sequences would otherwise take the square of the limit. */
static uint32_t most_bytes(const struct walk *walk, struct position position)
{
	uint32_t most = walk->scope->resolver->policy.max_bytes;

	return position.is_in_sequence ? MAXIMUM(most / 4, 1) : most;
}

static struct position deeper(struct position position)
{
	position.depth++;
	return position;
}

static bool is_spent(struct position position)
{
	return !position.budget->parts || !position.budget->shapes;
}

static struct shape scalar_shape(const struct walk *walk)
{
	const struct type *type = walk->object.type;
	struct shape shape = { .kind = SHAPE_SCALAR };
	struct walk upper = *walk, lower = *walk;
	err_t error;

	if (type->size == 16 && type->kind != TYPE_FLOAT && !walk->object.bit_size) {
		(walk->machine.big_endian ? &lower : &upper)->object.bit_offset += 64;
		shape.display =
			(struct display){ .kind = type->is_signed ? SHOW_SIGNED : SHOW_UNSIGNED,
					  .bits = 128 };
		error = select_bits(&lower, 64, &shape.expr)
				?: select_bits(&upper, 64, &shape.high);
	} else if (!type->size || (type->size > 8 && walk->object.bit_size - 1 >= 64)) {
		error = fail(SDTPROBE_EREFUSED, "it is %s, which cannot be shown",
			     type_spelling(type));
	} else {
		error = select_scalar(walk, &shape.expr, &shape.display);
	}
	if (type->is_code_point)
		shape.display.kind = SHOW_CODE_POINT;
	return error ? unavailable(walk, error) : shape;
}

static const struct expr *first_byte(const struct walk *walk, const struct expr *address)
{
	return object_load(walk->arena, &walk->object, address, 0, 1);
}

static struct shape limited_text(const struct walk *walk, struct position position,
				 const struct extent *extent)
{
	return (struct shape){ .kind = extent->length ? SHAPE_TEXT : SHAPE_C_STRING,
			       .expr = first_byte(walk, extent->address),
			       .length = extent->length,
			       .most = most_bytes(walk, position) };
}

struct shape text_shape(const struct walk *walk, const struct extent *extent)
{
	return limited_text(walk, (struct position){}, extent);
}

static bool has_memory_of_its_own(const struct shape *shape)
{
	return (shape_is_in_memory(shape) && expr_contains(shape->expr->operands[0], EXPR_LOAD)) ||
	       vec_find(part, &shape->parts, has_memory_of_its_own(part));
}

/* By default that is 64 ints, 32 longs, or 8 strings. */
static struct shape sequence_shape(const struct walk *walk, struct position position,
				   const struct type *element, const struct extent *extent)
{
	struct shape shape = { .kind = SHAPE_SEQUENCE,
			       .expr = first_byte(walk, extent->address),
			       .length = extent->length,
			       .stride = element->size };
	struct walk each = walk_at(*walk, element, expr_node(walk->arena, .kind = EXPR_ELEMENT));
	uint32_t bytes = most_bytes(walk, position);

	if (element->is_declaration)
		return unavailable(walk, lacks_definition(element));
	if (element->size > UINT32_MAX)
		return shape_unavailable(walk->arena, "its elements are too large");
	each.object.is_unchecked = walk->object.is_unchecked;
	position.is_in_sequence = true;
	vec_push(walk->arena, &shape.parts, shape_at(&each, deeper(position)));
	shape.most = MAXIMUM(
		bytes / MAXIMUM(shape.stride, has_memory_of_its_own(shape.parts.at) ? 32 : 4),
		FEWEST_ELEMENTS);
	return shape;
}

static struct shape tuple_shape(const struct walk *walk, struct position position,
				const struct members *parts)
{
	struct shape shape = { .kind = SHAPE_TUPLE };

	vec_each(part, parts) {
		struct walk inner = walk_into(*walk, part);

		shape.is_cut = is_spent(position);
		if (shape.is_cut)
			break;
		vec_push(walk->arena, &shape.parts, shape_at(&inner, deeper(position)));
	}
	return shape;
}

/* For what is not in one piece of memory: each element where it is. */
static struct shape elements_apart(const struct walk *walk, struct position position,
				   const struct type *element, uint64_t length)
{
	struct members elements = {};
	struct shape shape;

	for (uint64_t i = 0; i < MINIMUM(length, MOST_PARTS); i++)
		vec_push(walk->arena, &elements,
			 (struct member){ .type = element, .bit_offset = 8 * i * element->size });
	shape = tuple_shape(walk, position, &elements);
	shape.is_cut |= length > MOST_PARTS;
	return shape;
}

static struct shape limited_characters(const struct walk *walk, struct position position,
				       uint64_t length)
{
	struct shape shape = elements_apart(
		walk, position, type_plain(walk->arena, TYPE_INTEGER, 1, false), length);

	shape.kind = SHAPE_CHARACTERS;
	return shape;
}

static struct shape array_shape(const struct walk *walk, struct position position)
{
	const struct type *type = walk->object.type, *element = type_inner(type);
	struct extent extent = { .length = expr_constant(walk->arena, (int64_t)type->length) };
	/* In C a length of 0 is one that nothing states, as for a flexible array. */
	bool is_flexible = !type->length && !spot_language(walk->scope->spot)->has_safe_pointers;
	struct shape shape;

	if (!type->length && element->kind != TYPE_CHAR)
		return (struct shape){ .kind = SHAPE_TUPLE, .is_cut = is_flexible };
	if (failed(select_address(walk, &extent.address)))
		return element->kind == TYPE_CHAR
			       ? limited_characters(walk, position, type->length)
			       : elements_apart(walk, position, element, type->length);
	if (element->kind != TYPE_CHAR)
		return sequence_shape(walk, position, element, &extent);
	shape = limited_text(walk, position, &extent);
	shape.kind = SHAPE_C_STRING;
	shape.length = is_flexible ? NULL : shape.length;
	return shape;
}

static struct shape c_string_shape(struct walk walk, struct position position)
{
	struct extent extent = {};
	err_t error = walk_dereference(&walk) ?: select_address(&walk, &extent.address);

	return error ? unavailable(&walk, error) : limited_text(&walk, position, &extent);
}

/* The compiler's own members, and Rust's markers, which take no room and say nothing. */
static bool is_hidden(const struct member *member)
{
	return after_prefix(member->name ?: "", "_vptr") ||
	       after_prefix(type_name(member->type) ?: "", "PhantomData<");
}

/* A derived class may have a member of the same name, and JSON cannot have a key twice. */
static void add_member(const struct walk *walk, struct shape *record, struct shape part,
		       const char *name)
{
	part.name = name;
	for (unsigned int n = 1; vec_find(other, &record->parts, equal(other->name, part.name));
	     n++)
		part.name = text_format(walk->arena, "%s#%u", name, n);
	vec_push(walk->arena, &record->parts, part);
}

/* The members of base classes and of anonymous members count as the struct's own. */
static void add_members(const struct walk *walk, struct position position, unsigned int bases,
			struct shape *record)
{
	const struct type *type = walk->object.type;
	struct members members = {};

	type->source->members(type, &members);
	position.is_in_union |= type->is_union;
	record->kind = type->is_union ? SHAPE_UNION : record->kind;
	vec_each(member, &members) {
		struct walk inner = walk_into(*walk, member);
		const char *name = member->name ?: type_name(member->type);

		record->is_cut |= is_spent(position);
		if (record->is_cut)
			return;
		if (is_hidden(member) || (!member->name && member->type->kind != TYPE_STRUCT))
			continue;
		inner.object.type = type_completed(member->type);
		if (member->is_virtual_base)
			add_member(walk, record,
				   shape_unavailable(walk->arena,
						     "it is a virtual base class, whose "
						     "place is computed at run time"),
				   name ?: "base");
		else if (member->name || inner.object.type->is_declaration || bases == DEEPEST_TYPE)
			add_member(walk, record, shape_at(&inner, deeper(position)),
				   name ?: "base");
		else if (position.budget->shapes--)
			add_members(&inner, position, bases + 1, record);
	}
}

/* rustc lists the variants that can have no value too, and gives them no discriminant. */
static bool can_exist(const struct type *type, unsigned int depth)
{
	struct members members = {};
	struct variant_part part;

	if (type->kind == TYPE_ENUM)
		return type->source->enumerators(type).count;
	if (type->kind != TYPE_STRUCT || depth > 2)
		return !equal(type_name(type), "!");
	if (type_variant_part(type, &part) && part.exists)
		return part.variants.count;
	type->source->members(type, &members);
	return !vec_find(member, &members, !can_exist(member->type, depth + 1));
}

/* No variant has a tag of over 64 bits. So with any higher bit set, it gives one that none has. */
static err_t select_tag(const struct walk *walk, const struct member *discriminant,
			const struct expr **tag)
{
	struct member low = *discriminant, high = *discriminant;
	const struct expr *upper;

	if (discriminant->type->size <= 8)
		return select_member(walk, discriminant, tag);
	(walk->machine.big_endian ? &low : &high)->bit_offset += 64;
	TRY(select_member(walk, &low, tag));
	TRY(select_member(walk, &high, &upper));
	*tag = expr_choice(walk->arena, upper, expr_constant(walk->arena, INT64_MIN + 1), *tag);
	return NULL;
}

static struct shape variant_shape(const struct walk *walk, struct position position,
				  const struct variant_part *part)
{
	const struct member *discriminant = &part->discriminant;
	struct shape shape = { .kind = SHAPE_VARIANT, .expr = expr_constant(walk->arena, 0) };
	size_t parts = position.budget->parts, fewest_left = parts, defaults = 0;
	err_t error = discriminant->type ? select_tag(walk, discriminant, &shape.expr) : NULL;

	if (error)
		return unavailable(walk, error);
	vec_each(variant, &part->variants) {
		struct shape payload;
		struct walk inner;

		if (variant->members.count != 1)
			return shape_unavailable(walk->arena,
						 "its variants are not as Rust has them");
		inner = walk_into(*walk, variant->members.at);
		if (variant->is_default && !can_exist(inner.object.type, 0))
			continue;
		position.budget->parts = parts;
		payload = shape_at(&inner, position);
		fewest_left = MINIMUM(fewest_left, position.budget->parts);
		payload.name = variant->members.at[0].name ?: "?";
		payload.is_default = variant->is_default;
		payload.tag = discriminant->type
				      ? low_bits(variant->value, 8 * discriminant->type->size)
				      : 0;
		defaults += variant->is_default;
		vec_push(walk->arena, &shape.parts, payload);
	}
	position.budget->parts = fewest_left;
	return defaults > 1 ? shape_unavailable(walk->arena, "nothing says which variant it is")
			    : shape;
}

struct shape nullable_shape(struct arena *arena, const struct expr *presence, const char *nothing,
			    struct shape value)
{
	struct shape shape = { .kind = SHAPE_VARIANT, .expr = presence };

	value.is_default = true;
	vec_push(arena, &shape.parts, (struct shape){ .kind = SHAPE_NOTHING, .word = nothing });
	vec_push(arena, &shape.parts, value);
	return shape;
}

static struct shape known_shape(const struct walk *walk, struct position position,
				const struct known_type *known)
{
	struct walk inner = walk_into(*walk, &known->data);
	const struct expr *flag = NULL;
	struct extent extent;
	struct shape shape;
	err_t error;

	switch (known->kind) {
	case KNOWN_TEXT:
	case KNOWN_SEQUENCE:
		error = find_extent(walk, known, &extent);
		inner.object.is_unchecked = false;
		if (error)
			return unavailable(walk, error);
		return known->kind == KNOWN_TEXT
			       ? limited_text(&inner, position, &extent)
			       : sequence_shape(&inner, position, known->element, &extent);
	case KNOWN_POINTER:
		return scalar_shape(&inner);
	case KNOWN_OPTIONAL:
		error = select_member(walk, &known->flag, &flag);
		return error ? unavailable(walk, error)
			     : nullable_shape(walk->arena, flag, known->nothing,
					      shape_at(&inner, deeper(position)));
	case KNOWN_WRAPPER:
		return shape_at(&inner, position);
	case KNOWN_TUPLE:
		return tuple_shape(walk, position, &known->parts);
	default:
		error = interface_shape(walk, known, most_bytes(walk, position), &shape);
		return error ? unavailable(walk, error) : shape;
	}
}

static struct shape struct_shape(struct walk walk, struct position position)
{
	const struct type *type = walk.object.type = complete_type(walk.scope, walk.object.type);
	struct shape record = { .kind = SHAPE_RECORD };
	struct variant_part variants;
	struct known_type known;

	if (type->is_declaration)
		return unavailable(&walk, lacks_definition(type));
	if (!type_variant_part(type, &variants))
		return shape_unavailable(walk.arena, "its variants cannot be read");
	if (variants.exists)
		return variant_shape(&walk, position, &variants);
	/* Only one member of a union is in use, and the others' pointers would lead anywhere. */
	if (!position.is_in_union && recognise(&walk, type, &known))
		return known_shape(&walk, position, &known);
	add_members(&walk, position, 0, &record);
	return record;
}

static struct shape other_shape(const struct walk *walk, struct position position)
{
	const struct type *type = walk->object.type;

	if (type->is_complex)
		return elements_apart(walk, position,
				      type_plain(walk->arena, TYPE_FLOAT, type->size / 2, false),
				      2);
	if (type->is_vector && type_inner(type)->size)
		return elements_apart(walk, position, type_inner(type),
				      type->size / type_inner(type)->size);
	/* rustc describes () as an integer of no bytes. */
	if (type_takes_no_room(type))
		return (struct shape){ .kind = SHAPE_TUPLE };
	return scalar_shape(walk);
}

static struct shape shape_at(const struct walk *walk, struct position position)
{
	const struct type *type = walk->object.type;
	bool is_aggregate = type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY;

	if (is_spent(position) || (is_aggregate && position.depth >= DEEPEST_VALUE))
		return (struct shape){ .kind = SHAPE_OMITTED };
	position.budget->parts--;
	position.budget->shapes--;
	if (type->kind == TYPE_STRUCT)
		return struct_shape(*walk, position);
	if (type->kind == TYPE_ARRAY)
		return array_shape(walk, position);
	if (type->kind == TYPE_POINTER && type_inner(type)->kind == TYPE_CHAR &&
	    !position.is_in_union)
		return c_string_shape(*walk, position);
	return other_shape(walk, position);
}

#define AT_THE_TOP ((struct position){ .budget = &(struct budget){ MOST_PARTS, MOST_SHAPES } })

struct shape whole_shape(const struct walk *walk)
{
	return shape_at(walk, AT_THE_TOP);
}

struct shape characters_shape(const struct walk *walk, uint64_t length)
{
	return limited_characters(walk, AT_THE_TOP, length);
}

static bool has_contents(const struct walk *walk, const struct type *type)
{
	type = complete_type(walk->scope, type);
	return type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION && !type->is_declaration;
}

static struct shape follow(struct walk walk, unsigned int followed)
{
	const struct type *type = walk.object.type;
	const struct expr *pointer = NULL;
	struct known_type known;
	err_t error;

	if (type->kind == TYPE_REFERENCE)
		known = (struct known_type){ .data.type = type, .element = type_inner(type) };
	else if (!recognise(&walk, type, &known) || known.kind != KNOWN_POINTER)
		return whole_shape(&walk);
	if (followed == MOST_FOLLOWED || known.is_to_array || !has_contents(&walk, known.element))
		return whole_shape(&walk);
	error = known.nothing ? select_member(&walk, &known.data, &pointer) : NULL;
	error = error ?: walk_to_pointee(&walk, &known);
	if (error)
		return unavailable(&walk, error);
	return pointer ? nullable_shape(walk.arena, pointer, known.nothing,
					follow(walk, followed + 1))
		       : follow(walk, followed + 1);
}

struct shape contents_shape(const struct walk *walk)
{
	return follow(*walk, 0);
}
