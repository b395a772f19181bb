// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/storing.h"

#include "resolve/bind/select.h"

static struct display display_of(const struct walk *walk, const struct type *type,
				 unsigned int bits)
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
		display.kind = type_inner(type)->kind == TYPE_FUNCTION ? SHOW_SYMBOL
			       : walk->scope->spot->target->kind->encodes_errors && !type->is_user
				       ? SHOW_KERNEL_POINTER
				       : SHOW_HEX;
		break;
	case TYPE_INTEGER:
		break;
	default:
		display.kind = SHOW_HEX;
	}
	return display;
}

static void choose_types(const struct walk *walk, const struct type *type,
			 const struct type_suffix *suffix, unsigned int bits, struct value *value)
{
	struct storage *storage = &value->storage;

	*storage = suffix->storage;
	if (storage->kind == STORE_DEFAULT)
		storage->kind = type->is_signed ? STORE_SIGNED : STORE_HEX;
	if (!storage->size)
		storage->size = type->size;
	if (suffix->display)
		value->display = (struct display){ .kind = suffix->display, .bits = bits };
	else
		value->display = display_of(walk, type, bits);
}

static bool is_text(const struct type *element)
{
	return element->kind == TYPE_VOID || (type_is_scalar(element) && element->size == 1);
}

static err_t store_string(struct walk *walk, const struct type_suffix *suffix, struct value *value)
{
	const struct type *type = walk->object.type;

	if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || !is_text(type_inner(type)))
		return fail(SDTPROBE_EREFUSED,
			    "a string needs a pointer to or array of char, not %s",
			    type_spelling(type));
	if (type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	value->storage = suffix->storage;
	if (walk->object.is_user || suffix->storage.kind == STORE_DEFAULT)
		value->storage.kind = walk->object.is_user ? STORE_USER_STRING : STORE_STRING;
	value->display.kind = SHOW_STRING;
	/* Old code declares a flexible array as [1], and :string asks for all up to the NUL. */
	if (!suffix->storage.kind && type->length > 1 && type->length <= UINT16_MAX)
		value->display.length = type->length;
	return select_memory(walk, 1, &value->expr);
}

/* An array; or with a type such as u8[4], what a pointer points to or an object starts with. */
static err_t store_array(struct walk *walk, const struct type_suffix *suffix, struct value *value)
{
	const struct type *type = walk->object.type, *element = type;
	uint64_t count = suffix->storage.count ?: type->length;

	if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY)
		element = type_inner(type);
	if (!is_string_storage(&suffix->storage) && !suffix->storage.size &&
	    (!type_is_scalar(element) || !is_storable_size(element->size)))
		return with_hint(
			fail(SDTPROBE_EREFUSED, "it is an array of %s", type_spelling(element)),
			"name one element, or one of its members");
	if (!count || count > LONGEST_ARRAY)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "it is %s, and the kernel records 1 to %u elements",
				      type_spelling(type), LONGEST_ARRAY),
				 "name one element, or give a type and a length, as :TYPE[N]");
	choose_types(walk, element, suffix, 8 * (suffix->storage.size ?: element->size), value);
	value->storage.count = count;
	if (type->kind == TYPE_POINTER)
		TRY(walk_dereference(walk));
	return select_memory(walk, is_storable_size(value->storage.size) ? value->storage.size : 1,
			     &value->expr);
}

/*
 * For gcc's scalar_storage_order. It lays bitfields out from the other end, which no node undoes.
 */
static const struct expr *swap_bytes(const struct walk *walk, const struct expr *stored,
				     unsigned int width)
{
	if (walk->object.bit_size || width != 8 * walk->object.type->size)
		stored = expr_opaque(walk->arena, stored, NULL);
	return expr_node(walk->arena, .kind = EXPR_BYTE_SWAP, .width = width,
			 .operands = { stored });
}

static err_t store_scalar(struct walk *walk, const struct type_suffix *suffix, struct value *value)
{
	const struct type *type = walk->object.type;
	unsigned int width = walk->object.bit_size ?: 8 * type->size;

	if (!is_storable_size(type->size) || width > 64) {
		if (!suffix->storage.size && !type->size)
			return fail(SDTPROBE_EREFUSED, "it is %s, whose size is not known",
				    type_spelling(type));
		if (!suffix->storage.size)
			return with_hint(fail(SDTPROBE_EREFUSED, "it is %s, of %ju bytes",
					      type_spelling(type), (uintmax_t)type->size),
					 type->kind == TYPE_STRUCT
						 ? "name one of its members"
						 : "a field holds 1, 2, 4 or 8 bytes");
		width = 8 * suffix->storage.size;
	}
	/* A narrower type keeps the low bits. A wider one would take in the neighbouring bytes. */
	if (suffix->storage.size && suffix->storage.size * 8 < width) {
		if (walk->machine.big_endian)
			walk->object.bit_offset += width - 8 * suffix->storage.size;
		width = 8 * suffix->storage.size;
	}
	if (suffix->display == SHOW_FLOAT && width != 8 * suffix->storage.size)
		return fail(SDTPROBE_EREFUSED, "it is %s, which is narrower than that float",
			    type_spelling(type));
	choose_types(walk, type, suffix, width, value);
	TRY(select_bits(walk, width, &value->expr));
	if (type->is_byte_swapped && suffix->storage.kind != STORE_HEX)
		value->expr = swap_bytes(walk, value->expr, width);
	else if (value->expr->kind == EXPR_CONSTANT && type->is_signed)
		value->expr = expr_constant(walk->arena, sign_extend(value->expr->number, width));
	return NULL;
}

err_t select_scalar(const struct walk *walk, const struct expr **expr, struct display *display)
{
	const struct type *type = walk->object.type;
	unsigned int width = walk->object.bit_size ?: 8 * type->size;

	*display = display_of(walk, type, width);
	TRY(select_bits(walk, width, expr));
	if (type->is_byte_swapped)
		*expr = swap_bytes(walk, *expr, width);
	return NULL;
}

err_t store_plainly(struct walk *walk, const struct type_suffix *suffix, struct value *value)
{
	const struct type *type = walk->object.type;
	bool has_suffix = suffix->storage.kind != STORE_DEFAULT;

	if (type->kind == TYPE_REFERENCE && type_is_scalar(type_inner(type))) {
		TRY(walk_dereference(walk));
		type = walk->object.type;
	}
	if (suffix->storage.count)
		return store_array(walk, suffix, value);
	if (is_string_storage(&suffix->storage) ||
	    (!has_suffix && type->kind == TYPE_ARRAY && type_inner(type)->kind == TYPE_CHAR))
		return store_string(walk, suffix, value);
	if (type->kind == TYPE_ARRAY)
		return store_array(walk, suffix, value);
	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
		return fail(SDTPROBE_EREFUSED, "it is of type %s", type_spelling(type));
	return store_scalar(walk, suffix, value);
}
