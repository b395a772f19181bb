// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Go lists a piece for each scalar of a variable, which is not what DWARF means by pieces. Taken at
 * their word, these would show one member's value for another:
 *
 * - Padding is left out (seen in 1.19 and 1.24).
 * - If only one scalar is used, its place is given as the whole variable's (likewise).
 * - A scalar may be listed twice: a slice in ax, bx and cx is given as ax, ax, bx, cx (1.19).
 * - Under -N, padding is listed at the entry, but with wrong sizes and places (1.19).
 *
 * The fixture is wrappers.go.
 */
#include "program/arch/layout.h"
#include "program/dwarf/internal.h"

static bool is_same_register(const struct piece *a, const struct piece *b)
{
	int number = location_register(&a->location);

	return a->location.kind == LOCATION_VALUE && b->location.kind == LOCATION_VALUE &&
	       number != NO_REGISTER && number == location_register(&b->location);
}

static bool has_no_gaps(const struct layout *layout)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < layout->count; i++)
		bits += layout->scalars[i].bit_size;
	return bits == 8 * layout->type->size;
}

/* Matches the pieces with the scalars of the type, one by one, and puts the padding back. */
static struct location realign(struct arena *arena, const struct type *type, struct location listed)
{
	const struct location untrusted =
		location_missing("the pieces that Go lists for it here do not fit its type");
	struct location aligned = { .kind = LOCATION_PIECES };
	uint64_t total = 0, end = 0;
	struct layout layout;
	size_t next = 0;

	layout_of(type, &layout);
	vec_each(piece, &listed.pieces)
		total += piece->bit_size;
	if (total == 8 * type->size && has_no_gaps(&layout))
		return listed;
	vec_each(piece, &listed.pieces) {
		const struct scalar *scalar = &layout.scalars[next];

		if (layout.is_unknown || next++ == layout.count ||
		    piece->bit_size != scalar->bit_size)
			return untrusted;
		if (scalar->bit_offset > end)
			vec_push(arena, &aligned.pieces,
				 (struct piece){ location_missing("it is padding"),
						 scalar->bit_offset - end });
		vec_push(arena, &aligned.pieces, *piece);
		end = scalar->bit_offset + scalar->bit_size;
	}
	return next == layout.count ? aligned : untrusted;
}

static bool is_empty(const struct piece *piece)
{
	return piece->location.kind == LOCATION_MISSING &&
	       equal(piece->location.why, OPTIMISED_OUT);
}

/* At the entry a repeated register is a mistake. Later it may be both length and capacity. */
static struct location realign_as_passed(struct arena *arena, const struct type *type,
					 struct location listed)
{
	struct location distinct = { .kind = LOCATION_PIECES }, aligned;

	vec_each(piece, &listed.pieces)
		if (piece == listed.pieces.at || !is_same_register(piece - 1, piece))
			vec_push(arena, &distinct.pieces, *piece);
	aligned = realign(arena, type, distinct);
	if (aligned.kind != LOCATION_MISSING)
		return aligned;
	vec_keep(piece, &distinct.pieces, !is_empty(piece));
	return realign(arena, type, distinct);
}

static bool is_list_without_pieces(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	ptrdiff_t at = 0;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &attribute) || !dwarf_formblock(&attribute, &block))
		return false;
	while ((at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0)
		if (count && ops[count - 1].atom == DW_OP_piece)
			return false;
	return true;
}

/* Go takes apart only what has at most four words and four members, and nothing under -N. */
static bool may_be_taken_apart(const struct debuginfo *debuginfo, Dwarf_Die *die,
			       const struct layout *layout)
{
	const struct type *type = layout->type;
	struct members members = {};
	Dwarf_Die unit;

	if (type->kind == TYPE_STRUCT)
		type->source->members(type, &members);
	return type->size <= 4 * debuginfo->binary->machine.word_size && members.count <= 4 &&
	       !layout->has_long_array &&
	       !(dwarf_diecu(die, &unit, NULL, NULL) &&
		 strstr(die_string(&unit, DW_AT_producer) ?: "", " -N"));
}

struct location correct_go_location(struct arena *arena, const struct code_point *point,
				    Dwarf_Die *die, const struct variable *variable)
{
	bool is_as_passed = variable->kind == VARIABLE_PARAMETER &&
			    point->address == outermost_copy(point->copy)->entry;
	const struct location *listed = &variable->location;
	struct layout layout;

	if (listed->kind == LOCATION_PIECES)
		return (is_as_passed ? realign_as_passed : realign)(arena, variable->type, *listed);
	if (listed->kind == LOCATION_MISSING || type_is_scalar(variable->type) ||
	    !is_list_without_pieces(die))
		return *listed;
	layout_of(variable->type, &layout);
	if (layout.count > 1 && (listed->kind == LOCATION_VALUE ||
				 may_be_taken_apart(point->copy->debuginfo, die, &layout)))
		return location_overruled(arena, *listed,
					  "Go keeps only one part of it, and does not say which");
	return *listed;
}
