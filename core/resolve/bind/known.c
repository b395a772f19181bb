// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/known.h"

#include "resolve/bind/select.h"

bool recognise(const struct walk *walk, const struct type *type, struct known_type *known)
{
	*known = (struct known_type){};
	return spot_language(walk->scope->spot)->recognise(walk->arena, type, known);
}

err_t select_member(const struct walk *walk, const struct member *member, const struct expr **expr)
{
	struct walk inner = walk_into(*walk, member);

	if (member->type->kind == TYPE_POINTER)
		return select_pointer(&inner, expr);
	return select_bits(&inner, member->bit_size ?: 8 * MINIMUM(member->type->size, 8), expr);
}

static err_t find_length(const struct walk *walk, const struct known_type *known,
			 struct extent *extent)
{
	struct arena *arena = walk->arena;
	const struct expr *end;

	if (known->length.type)
		return select_member(walk, &known->length, &extent->length);
	if (known->has_fixed_length)
		extent->length = expr_constant(arena, (int64_t)known->fixed_length);
	if (!known->end.type)
		return NULL;
	TRY(select_member(walk, &known->end, &end));
	extent->length = expr_binary(arena, OPERATOR_DIVIDE_SIGNED,
				     expr_binary(arena, OPERATOR_SUBTRACT, end, extent->address),
				     expr_constant(arena, (int64_t)known->element->size));
	return NULL;
}

err_t find_extent(const struct walk *walk, const struct known_type *known, struct extent *extent)
{
	struct walk within = walk_into(*walk, &known->short_form.data);
	struct extent short_form;
	const struct expr *is_long;

	*extent = (struct extent){};
	TRY(select_member(walk, &known->data, &extent->address));
	TRY(find_length(walk, known, extent));
	extent->address = expr_offset(walk->arena, extent->address, (int64_t)known->skipped);
	if (!known->short_form.data.type)
		return NULL;
	TRY(select_member(walk, &known->flag, &is_long));
	TRY(select_member(walk, &known->short_form.length, &short_form.length));
	TRY(select_address(&within, &short_form.address));
	extent->address = expr_choice(walk->arena, is_long, extent->address, short_form.address);
	extent->length = expr_choice(walk->arena, is_long, extent->length, short_form.length);
	return NULL;
}

err_t walk_to_pointee(struct walk *walk, const struct known_type *known)
{
	*walk = walk_into(*walk, &known->data);
	TRY(walk_dereference(walk));
	walk->object.type = known->element;
	walk->object.bit_offset =
		wrapping_add(walk->object.bit_offset, (int64_t)(8 * known->skipped));
	walk->object.is_unchecked = false;
	return NULL;
}

static err_t walk_to_part(struct walk *walk, const struct known_type *known,
			  const struct expr *index)
{
	if (index->kind != EXPR_CONSTANT || (uint64_t)index->number >= known->parts.count)
		return fail(SDTPROBE_EREFUSED,
			    "%s has %zu parts, and its index must be a constant "
			    "below that",
			    type_spelling(walk->object.type), known->parts.count);
	*walk = walk_into(*walk, &known->parts.at[index->number]);
	return NULL;
}

err_t walk_to_element(struct walk *walk, const struct known_type *known, const struct expr *index)
{
	struct arena *arena = walk->arena;
	const struct type *element = known->element;
	const struct expr *address;
	struct extent extent;

	if (known->kind == KNOWN_TUPLE)
		return walk_to_part(walk, known, index);
	/* Rust's Path is text, though its pointer does not point to bytes. */
	if (known->kind == KNOWN_TEXT && element->size != 1)
		element = type_plain(arena, TYPE_INTEGER, 1, false);
	TRY(find_extent(walk, known, &extent));
	address = element_address(arena, extent.address, index, element->size);
	if (extent.length)
		address =
			expr_choice(arena, expr_binary(arena, OPERATOR_LESS, index, extent.length),
				    address, expr_constant(arena, NO_ADDRESS));
	*walk = walk_at(*walk, element, address);
	return NULL;
}
