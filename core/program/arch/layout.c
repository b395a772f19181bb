// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/arch/layout.h"

/* These bound the work on a type that is huge, or whose debug information is damaged. */
#define MOST_VISITS 4096
#define LARGEST_SIZE (UINT64_C(1) << 32)

struct flattening {
	struct layout *layout;
	unsigned int visits;
};

/* Adds a scalar of @size bytes at the offset @bit. @bit_size is 0 unless it is a bitfield. */
static void add_scalar(struct layout *layout, enum scalar_kind kind, uint64_t size, uint64_t bit,
		       unsigned int bit_size)
{
	struct scalar scalar = { kind, bit, bit_size ?: 8 * size };

	if (!size || bit > 8 * layout->type->size ||
	    scalar.bit_size > 8 * layout->type->size - bit) {
		layout->is_unknown = true;
		return;
	}
	layout->widest = MAXIMUM(layout->widest, size);
	layout->has_vector |= kind == SCALAR_VECTOR;
	layout->has_bitfield |= bit_size;
	layout->is_misaligned |= !bit_size && bit % (8 * size);
	layout->has_more |= layout->count == MOST_SCALARS;
	if (layout->has_more)
		return;
	layout->float_count += kind == SCALAR_FLOAT;
	layout->scalars[layout->count++] = scalar;
}

static void flatten(struct flattening *state, const struct type *type, uint64_t bit,
		    unsigned int bit_size, unsigned int depth);

static void flatten_struct(struct flattening *state, const struct type *type, uint64_t bit,
			   unsigned int depth)
{
	struct layout *layout = state->layout;
	struct members members = {};

	layout->is_unknown |= !type->source->members(type, &members);
	layout->has_union |= type->is_union;
	layout->may_be_nontrivial |=
		type->passing == PASSED_IN_DOUBT || type->passing == PASSED_BY_REFERENCE;
	vec_each(member, &members) {
		size_t before = layout->count;

		layout->is_unknown |= member->is_virtual_base;
		layout->member_alignment = MAXIMUM(layout->member_alignment, member->alignment);
		layout->member_alignment =
			MAXIMUM(layout->member_alignment, member->type->alignment);
		flatten(state, member->type, bit + member->bit_offset, member->bit_size, depth + 1);
		layout->has_empty_member |= layout->count == before && !layout->has_more;
	}
}

static void flatten_array(struct flattening *state, const struct type *type, uint64_t bit,
			  unsigned int depth)
{
	const struct type *element = type_inner(type);
	struct layout *layout = state->layout;

	layout->has_array = true;
	layout->has_long_array |= type->length > 1;
	layout->member_alignment = MAXIMUM(layout->member_alignment, element->alignment);
	/* Once the scalars are full, one element is still visited for the flags that it sets. */
	for (uint64_t i = 0; i < type->length && !layout->is_unknown && !(i && layout->has_more);
	     i++)
		flatten(state, element, bit + 8 * i * element->size, 0, depth + 1);
}

static void flatten(struct flattening *state, const struct type *type, uint64_t bit,
		    unsigned int bit_size, unsigned int depth)
{
	struct layout *layout = state->layout;

	if (++state->visits > MOST_VISITS || depth > DEEPEST_TYPE || type->size > LARGEST_SIZE) {
		layout->is_unknown = true;
		return;
	}
	switch (type->kind) {
	case TYPE_STRUCT:
		return flatten_struct(state, type, bit, depth);
	case TYPE_ARRAY:
		return flatten_array(state, type, bit, depth);
	case TYPE_FLOAT:
		return add_scalar(layout, SCALAR_FLOAT, type->size, bit, 0);
	case TYPE_POINTER:
	case TYPE_REFERENCE:
		return add_scalar(layout, SCALAR_POINTER, type->size, bit, 0);
	case TYPE_VOID:
	case TYPE_OTHER:
		if (type->is_vector)
			return add_scalar(layout, SCALAR_VECTOR, type->size, bit, 0);
		/* What remains must be a complex number, which counts as two floats. */
		layout->is_unknown |= !type->is_complex;
		add_scalar(layout, SCALAR_FLOAT, type->size / 2, bit, 0);
		return add_scalar(layout, SCALAR_FLOAT, type->size / 2, bit + 4 * type->size, 0);
	default:
		return add_scalar(layout, SCALAR_INTEGER, type->size, bit, bit_size);
	}
}

void layout_of(const struct type *type, struct layout *layout)
{
	*layout = (struct layout){ .type = type };
	flatten(&(struct flattening){ .layout = layout }, type, 0, 0, 0);
	/* If the compiler says that the whole is passed by value, doubts about members are void. */
	layout->may_be_nontrivial &= type->passing != PASSED_BY_VALUE;
}

size_t homogeneous_count(const struct layout *layout, size_t most)
{
	const struct scalar *first = layout->scalars;
	uint64_t count, filled = 0;

	if (!layout->count || layout->has_more || first->kind < SCALAR_FLOAT)
		return 0;
	count = 8 * layout->type->size / first->bit_size;
	if (count > most || 8 * layout->type->size % first->bit_size)
		return 0;
	/*
	 * The members of a union overlap, so count the positions that are filled,
	 * not the scalars.
	 */
	for (const struct scalar *each = first; each < first + layout->count; each++) {
		if (each->kind != first->kind || each->bit_size != first->bit_size)
			return 0;
		filled |= UINT64_C(1) << each->bit_offset / first->bit_size;
	}
	return filled + 1 == UINT64_C(1) << count ? count : 0;
}
