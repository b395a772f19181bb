// SPDX-License-Identifier: LGPL-2.1-or-later
/* The last step of a walk: how the kernel is to store the object, and how it is to be shown. */
#include "resolve/bind/select.h"

#define LONGEST_ARRAY 64

static bool is_storable_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static struct display display_of(const struct type *type, unsigned int bits)
{
	struct display display = { .kind = type->is_signed ? SHOW_SIGNED : SHOW_UNSIGNED,
				   .bits = bits };

	switch (type->kind) {
	case TYPE_BOOL:
		display.kind = SHOW_BOOL;
		break;
	case TYPE_CHAR:
		display.kind = bits == 8 ? SHOW_CHAR : display.kind;
		break;
	case TYPE_FLOAT:
		display.kind = bits >= 32 ? SHOW_FLOAT : SHOW_HEX;
		break;
	case TYPE_ENUM:
		display.kind = SHOW_ENUM;
		display.is_signed = type->is_signed;
		display.enumerators = type->source->enumerators(type);
		break;
	case TYPE_POINTER:
	case TYPE_REFERENCE:
		display.kind = type_inner(type)->kind == TYPE_FUNCTION ? SHOW_SYMBOL : SHOW_HEX;
		break;
	case TYPE_INTEGER:
		break;
	default:
		display.kind = SHOW_HEX;
	}
	return display;
}

static void choose_types(const struct type *type, const struct cast *cast, unsigned int bits,
			 struct argument *argument)
{
	struct storage *storage = &argument->storage;

	*storage = cast->storage;
	if (storage->kind == STORE_DEFAULT)
		storage->kind = type->is_signed ? STORE_SIGNED : STORE_HEX;
	if (!storage->size)
		storage->size = type->size;
	if (cast->display)
		argument->display = (struct display){ .kind = cast->display, .bits = bits };
	else
		argument->display = display_of(type, bits);
}

static bool is_text(const struct type *element)
{
	return element->kind == TYPE_VOID || (type_is_scalar(element) && element->size == 1);
}

static err_t record_string(struct walk *walk, const struct cast *cast, struct argument *argument)
{
	const struct type *type = walk->object.type;

	if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || !is_text(type_inner(type)))
		return fail(SDTPROBE_EREFUSED,
			    "a string needs a pointer to or array of char, not %s",
			    type_spelling(type));
	if (type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	argument->storage = cast->storage;
	if (walk->object.is_user || cast->storage.kind == STORE_DEFAULT)
		argument->storage.kind = walk->object.is_user ? STORE_USER_STRING : STORE_STRING;
	argument->display.kind = SHOW_STRING;
	/* Old code declares a flexible array as [1], and :string asks for all up to the NUL. */
	if (!cast->storage.kind && type->length > 1 && type->length <= UINT16_MAX)
		argument->display.length = type->length;
	return select_memory(walk, &argument->fetch);
}

/* An array; or with a cast such as u8[4], what a pointer points to or an object starts with. */
static err_t record_array(struct walk *walk, const struct cast *cast, struct argument *argument)
{
	const struct type *type = walk->object.type, *element = type;
	uint64_t count = cast->storage.count ?: type->length;

	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		element = type_inner(type);
	if (!is_string_storage(&cast->storage) && !cast->storage.size &&
	    (!type_is_scalar(element) || !is_storable_size(element->size)))
		return with_hint(
			fail(SDTPROBE_EREFUSED, "it is an array of %s", type_spelling(element)),
			"name one element, or one of its members");
	if (!count || count > LONGEST_ARRAY)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "it is %s, and the kernel records 1 to %d elements",
				      type_spelling(type), LONGEST_ARRAY),
				 "name one element, or give a type and a length, as :TYPE[N]");
	choose_types(element, cast, 8 * (cast->storage.size ?: element->size), argument);
	argument->storage.count = count;
	if (type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	return select_memory(walk, &argument->fetch);
}

static void store_bits(const struct selection *bits, unsigned int size, struct argument *argument)
{
	argument->storage = (struct storage){
		.kind = STORE_BITFIELD,
		/*
		 * One size at all sites lets them share an event, and a
		 * register is always there.
		 */
		.size = bits->fetch->kind == FETCH_MEMORY ? bits->container
							  : MAXIMUM(bits->container, size),
		.bit_width = bits->width,
		.bit_offset = bits->shift,
	};
}

static err_t record_scalar(struct walk *walk, const struct cast *cast, struct argument *argument)
{
	const struct type *type = walk->object.type;
	struct storage *storage = &argument->storage;
	unsigned int width = walk->object.bit_size ?: 8 * type->size;
	struct selection bits;

	if (!is_storable_size(type->size) || width > 64) {
		if (!cast->storage.size && !type->size)
			return fail(SDTPROBE_EREFUSED, "it is %s, whose size is not known",
				    type_spelling(type));
		if (!cast->storage.size)
			return with_hint(fail(SDTPROBE_EREFUSED, "it is %s, of %ju bytes",
					      type_spelling(type), (uintmax_t)type->size),
					 type->kind == TYPE_STRUCT
						 ? "name one of its members"
						 : "a field holds 1, 2, 4 or 8 bytes");
		width = 8 * cast->storage.size;
	}
	if (type->is_byte_swapped && cast->storage.kind != STORE_HEX)
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "it is stored in the other byte order, and probes cannot swap bytes"),
			":x records it as it is");
	if (cast->storage.size && cast->storage.size * 8 < width) {
		if (walk->machine.big_endian)
			walk->object.bit_offset += width - 8 * cast->storage.size;
		width = 8 * cast->storage.size;
	}
	if (cast->display == SHOW_FLOAT && width != 8 * cast->storage.size)
		return fail(SDTPROBE_EREFUSED, "it is %s, which is narrower than that float",
			    type_spelling(type));
	choose_types(type, cast, width, argument);
	TRY(select_bits(walk, width, &bits));
	if (!bits.fetch) {
		argument->fetch = fetch_constant(walk->arena,
						 type->is_signed ? sign_extend(bits.addend, width)
								 : bits.addend);
		return NULL;
	}
	if (bits.addend || bits.fetch->kind == FETCH_LINK_BASE)
		return fail(SDTPROBE_EREFUSED, WHY_COMPUTED);
	argument->fetch = bits.fetch;
	if (storage->kind == STORE_BITFIELD || storage->kind == STORE_KERNEL_NAMED)
		return bits.shift ? fail(SDTPROBE_EREFUSED, "it shares its word with other values")
				  : NULL;
	/* A wider cast would take in the neighbouring bytes, so the value's own width stands. */
	if (bits.shift || bits.width != width || bits.width % 8 || !is_storable_size(width / 8))
		store_bits(&bits, storage->size, argument);
	else
		storage->size = width / 8;
	return NULL;
}

err_t walk_fetch(struct walk *walk, const struct cast *cast, struct argument *argument)
{
	const struct type *type = walk->object.type;
	bool has_cast = cast->storage.kind != STORE_DEFAULT;

	if (type->kind == TYPE_REFERENCE && type_is_scalar(type_inner(type))) {
		TRY(walk_dereference(walk));
		type = walk->object.type;
	}
	if (cast->storage.count)
		return record_array(walk, cast, argument);
	if (is_string_storage(&cast->storage) ||
	    (!has_cast && type->kind == TYPE_ARRAY && type_inner(type)->kind == TYPE_CHAR))
		return record_string(walk, cast, argument);
	if (type->kind == TYPE_ARRAY)
		return record_array(walk, cast, argument);
	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
		return fail(SDTPROBE_EREFUSED, "it is of type %s", type_spelling(type));
	return record_scalar(walk, cast, argument);
}
