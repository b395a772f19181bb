// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/select.h"

/* The object's place within one piece of its location. */
struct part {
	const struct location *location;
	int64_t bit_offset;
	uint64_t holder_bits; /* 0 if unknown */
};

static err_t find_part(const struct object *object, uint64_t width, struct part *part)
{
	*part = (struct part){ &object->location, object->bit_offset, 8 * object->whole_size };
	if (object->location.kind == LOCATION_PIECES) {
		const struct piece *holder = NULL;
		uint64_t offset = object->bit_offset;

		vec_each(piece, &object->location.pieces) {
			if (offset < piece->bit_size) {
				holder = piece;
				break;
			}
			offset -= piece->bit_size;
		}
		if (!holder)
			return fail(SDTPROBE_EREFUSED, "that part of it is optimised out");
		if (width > holder->bit_size - offset)
			return fail(SDTPROBE_EREFUSED, "it is split between several places");
		*part = (struct part){ &holder->location, (int64_t)offset, holder->bit_size };
	}
	if (part->location->kind == LOCATION_MISSING)
		return fail(SDTPROBE_EREFUSED, "%s", part->location->why);
	if (part->location->kind == LOCATION_UNSTORED)
		return fail(SDTPROBE_EREFUSED, WHY_UNSTORED);
	return NULL;
}

static const struct fetch *memory_at(const struct walk *walk, const struct part *part, int64_t byte)
{
	const struct operand *address = &part->location->operand;
	struct fetch memory =
		*fetch_memory(walk->arena, address->base, wrapping_add(address->addend, byte));

	memory.is_user = walk->object.is_user;
	return arena_copy(walk->arena, &memory, sizeof(memory));
}

err_t select_memory(const struct walk *walk, const struct fetch **fetch)
{
	struct part part;

	TRY(find_part(&walk->object, MAXIMUM(8 * walk->object.type->size, 8), &part));
	if (part.location->kind != LOCATION_MEMORY || part.bit_offset % 8)
		return fail(SDTPROBE_EREFUSED, "it is not in memory here");
	*fetch = memory_at(walk, &part, part.bit_offset / 8);
	return NULL;
}

/* Reads as little as it can, and backwards when it must read more: what follows may be unmapped. */
static err_t select_in_memory(const struct walk *walk, const struct part *part,
			      struct selection *selection)
{
	unsigned int lead = part->bit_offset & 7, needed = (lead + selection->width + 7) / 8;
	int64_t byte = part->bit_offset >> 3, back;
	unsigned int size = 1;

	while (size < needed)
		size *= 2;
	if (size > 8)
		return fail(SDTPROBE_EREFUSED, "its bits are spread over more than 8 bytes");
	back = MINIMUM((int64_t)(size - needed), MAXIMUM(byte, 0));
	lead += 8 * back;
	selection->fetch = memory_at(walk, part, byte - back);
	selection->container = size;
	selection->shift = walk->machine.big_endian ? 8 * size - lead - selection->width : lead;
	return NULL;
}

static err_t select_in_operand(const struct walk *walk, const struct part *part,
			       struct selection *selection)
{
	const struct operand *operand = &part->location->operand;
	uint64_t room = operand->base ? 8 * walk->machine.word_size : 64;
	uint64_t shift = part->bit_offset;

	if (walk->machine.big_endian && part->holder_bits >= shift + selection->width)
		shift = part->holder_bits - shift - selection->width;
	if (operand->bits && shift >= operand->bits) {
		selection->addend = 0;
		return NULL;
	}
	if (operand->bits)
		selection->width = MINIMUM(selection->width, operand->bits - shift);
	if (shift >= room || shift + operand->shift + selection->width > room)
		return fail(SDTPROBE_EREFUSED, "it does not fit the register that holds its start");
	selection->shift = shift + operand->shift;
	selection->fetch = operand->base;
	selection->addend = operand->addend;
	selection->container = walk->machine.word_size;
	if (operand->base && operand->base->kind == FETCH_MEMORY)
		return NULL;
	while (selection->container > 1 &&
	       4 * selection->container >= selection->shift + selection->width)
		selection->container /= 2;
	return NULL;
}

static err_t select_in_bytes(const struct walk *walk, const struct part *part,
			     struct selection *selection)
{
	struct reader reader =
		reader_at(part->location->bytes, part->bit_offset >> 3, walk->machine.big_endian);
	unsigned int lead = part->bit_offset & 7, size = (lead + selection->width + 7) / 8;

	if (size <= 8)
		selection->addend = (int64_t)read_number(&reader, size);
	if (size > 8 || reader.overrun)
		return fail(SDTPROBE_EREFUSED, "that part of it is optimised out");
	selection->shift = walk->machine.big_endian ? 8 * size - lead - selection->width : lead;
	return NULL;
}

err_t select_bits(const struct walk *walk, unsigned int width, struct selection *selection)
{
	struct part part;

	*selection = (struct selection){ .width = width };
	TRY(find_part(&walk->object, width, &part));
	if (part.location->kind == LOCATION_MEMORY)
		return select_in_memory(walk, &part, selection);
	if (part.location->kind == LOCATION_BYTES)
		TRY(select_in_bytes(walk, &part, selection));
	else
		TRY(select_in_operand(walk, &part, selection));
	if (!selection->fetch) {
		selection->addend = (int64_t)low_bits(
			(uint64_t)selection->addend >> selection->shift, selection->width);
		selection->shift = 0;
		selection->width = width;
	}
	return NULL;
}
