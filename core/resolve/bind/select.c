// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/select.h"

#define PART_IS_GONE "that part of it is optimised out"

/* The object's place within one piece of its location, or within a location that has no pieces. */
struct part {
	const struct location *location;
	int64_t bit_offset;
	uint64_t holder_bits;	   /* the size of that piece; 0 if unknown */
	const struct piece *piece; /* or NULL */
};

static err_t find_part(const struct object *object, struct part *part)
{
	uint64_t offset = object->bit_offset;

	*part = (struct part){ &object->location, object->bit_offset, 8 * object->whole_size,
			       NULL };
	if (object->location.kind != LOCATION_PIECES)
		return NULL;
	vec_each(piece, &object->location.pieces) {
		if (offset < piece->bit_size) {
			*part = (struct part){ &piece->location, (int64_t)offset, piece->bit_size,
					       piece };
			return NULL;
		}
		offset -= piece->bit_size;
	}
	return fail(SDTPROBE_EREFUSED, PART_IS_GONE);
}

/* How many of the @width bits that start there are in the same piece. */
static uint64_t bits_in_part(const struct part *part, uint64_t width)
{
	return part->piece ? MINIMUM(width, part->holder_bits - part->bit_offset) : width;
}

static err_t check_present(const struct location *location)
{
	if (location->kind == LOCATION_MISSING)
		return fail(SDTPROBE_EREFUSED, "%s", location->why);
	return location->kind == LOCATION_UNSTORED ? fail(SDTPROBE_EREFUSED, WHY_UNSTORED) : NULL;
}

const struct expr *object_load(struct arena *arena, const struct object *object,
			       const struct expr *address, int64_t offset, unsigned int size)
{
	return expr_node(arena, .kind = EXPR_LOAD, .width = 8 * size, .is_user = object->is_user,
			 .may_be_null = object->may_be_null, .is_unchecked = object->is_unchecked,
			 .operands = { expr_offset(arena, address, offset) });
}

const struct expr *load_at(struct arena *arena, const struct expr *address, int64_t offset,
			   unsigned int size, bool is_user)
{
	return object_load(arena, &(struct object){ .is_user = is_user }, address, offset, size);
}

err_t select_memory(const struct walk *walk, unsigned int size, const struct expr **expr)
{
	uint64_t width = MAXIMUM(8 * walk->object.type->size, 8);
	struct part part;

	TRY(find_part(&walk->object, &part));
	if (bits_in_part(&part, width) < width)
		return fail(SDTPROBE_EREFUSED, "it is split between several places");
	TRY(check_present(part.location));
	if (part.location->kind != LOCATION_MEMORY || part.bit_offset % 8)
		return fail(SDTPROBE_EREFUSED, "it is not in memory here");
	*expr = object_load(walk->arena, &walk->object, part.location->expr, part.bit_offset / 8,
			    size);
	return NULL;
}

err_t select_address(const struct walk *walk, const struct expr **address)
{
	TRY(select_memory(walk, 1, address));
	/* A tree that has grown too large is no load but opaque, which every engine refuses. */
	*address = (*address)->operands[0] ?: *address;
	return NULL;
}

err_t select_pointer(const struct walk *walk, const struct expr **pointer)
{
	unsigned int width = 8 * walk->machine.word_size;

	TRY(select_bits(walk, width, pointer));
	/* An address is a word, so there is no need to say that the bits above one do not count. */
	if ((*pointer)->kind == EXPR_BITS && !(*pointer)->shift && (*pointer)->width == width)
		*pointer = (*pointer)->operands[0];
	return NULL;
}

const struct pointee *select_pointee(const struct walk *walk)
{
	struct part part;

	return type_is_indirect(walk->object.type) && !failed(find_part(&walk->object, &part)) &&
			       !part.bit_offset
		       ? part.location->pointee
		       : NULL;
}

/* Where @width bits lie in a number of @size bytes, if @lead bits come before them in memory. */
static unsigned int shift_within(const struct walk *walk, unsigned int size, unsigned int lead,
				 unsigned int width)
{
	return walk->machine.big_endian ? 8 * size - lead - width : lead;
}

/* Reads as little as it can, and backwards when it must read more: what follows may be unmapped. */
static err_t select_in_memory(const struct walk *walk, const struct part *part, unsigned int width,
			      const struct expr **expr)
{
	unsigned int lead = part->bit_offset & 7, needed = (lead + width + 7) / 8;
	int64_t byte = part->bit_offset >> 3, back;
	unsigned int size = 1;

	while (size < needed)
		size *= 2;
	if (size > 8)
		return fail(SDTPROBE_EREFUSED, "its bits are spread over more than 8 bytes");
	back = MINIMUM((int64_t)(size - needed), MAXIMUM(byte, 0));
	*expr = expr_bits(
		walk->arena,
		object_load(walk->arena, &walk->object, part->location->expr, byte - back, size),
		shift_within(walk, size, lead + 8 * back, width), width);
	return NULL;
}

static err_t select_in_value(const struct walk *walk, const struct part *part, unsigned int width,
			     const struct expr **expr)
{
	const struct expr *whole = part->location->expr;
	bool is_narrowed = whole->kind == EXPR_BITS;
	enum expr_kind source = expr_without_bits(whole)->kind;
	uint64_t room =
		source == EXPR_REGISTER || source == EXPR_RESULT ? 8 * walk->machine.word_size : 64;
	uint64_t shift = part->bit_offset;

	if (walk->machine.big_endian && part->holder_bits >= shift + width)
		shift = part->holder_bits - shift - width;
	/* The compiler has masked the value, so the bits above the mask are known to be 0. */
	if (is_narrowed && shift >= whole->width) {
		*expr = expr_constant(walk->arena, 0);
		return NULL;
	}
	if (is_narrowed)
		width = MINIMUM(width, whole->width - shift);
	if (shift >= room || shift + whole->shift + width > room)
		return fail(SDTPROBE_EREFUSED, "it does not fit the register that holds its start");
	*expr = expr_bits(walk->arena, whole, shift, width);
	return NULL;
}

static err_t select_in_bytes(const struct walk *walk, const struct part *part, unsigned int width,
			     const struct expr **expr)
{
	struct reader reader =
		reader_at(part->location->bytes, part->bit_offset >> 3, walk->machine.big_endian);
	unsigned int lead = part->bit_offset & 7, size = (lead + width + 7) / 8;
	uint64_t number = size <= 8 ? read_number(&reader, size) : 0;

	if (size > 8 || reader.overrun)
		return fail(SDTPROBE_EREFUSED, PART_IS_GONE);
	*expr = expr_bits(walk->arena, expr_constant(walk->arena, (int64_t)number),
			  shift_within(walk, size, lead, width), width);
	return NULL;
}

/*
 * One side of a value that is split. Whether it matters that a side is gone is the engine's to say.
 */
static const struct expr *select_side(struct walk walk, unsigned int skipped, unsigned int width)
{
	const struct expr *side = NULL;
	err_t error;

	walk.object.bit_offset = wrapping_add(walk.object.bit_offset, skipped);
	error = select_bits(&walk, width, &side);
	return error ? expr_unavailable(walk.arena, error_text(walk.arena, error)) : side;
}

/* As for a long long in two registers of i386. */
static const struct expr *select_across_pieces(const struct walk *walk, unsigned int first_width,
					       unsigned int width)
{
	const struct expr *first = select_side(*walk, 0, first_width);
	const struct expr *rest = select_side(*walk, first_width, width - first_width);

	return walk->machine.big_endian ? expr_concat(walk->arena, rest, width - first_width, first)
					: expr_concat(walk->arena, first, first_width, rest);
}

err_t select_bits(const struct walk *walk, unsigned int width, const struct expr **expr)
{
	struct part part;

	TRY(find_part(&walk->object, &part));
	if (bits_in_part(&part, width) < width) {
		*expr = select_across_pieces(walk, bits_in_part(&part, width), width);
		return NULL;
	}
	TRY(check_present(part.location));
	if (part.location->kind == LOCATION_MEMORY)
		return select_in_memory(walk, &part, width, expr);
	if (part.location->kind == LOCATION_BYTES)
		return select_in_bytes(walk, &part, width, expr);
	return select_in_value(walk, &part, width, expr);
}
