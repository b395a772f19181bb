// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The types of Rust and its standard library, but for enums, which DWARF itself describes. The
 * library often rearranges what wraps a pointer (RawVec, Unique, NonNull), so those wrappers are
 * searched and never named. The fixture is whole.rs.
 */
#include "program/language/printers.h"

/* What a reference or a Box refers to, as rustc writes it; NULL for a raw pointer. */
static const char *referent_of(const char *name)
{
	return after_prefix(name, "&mut ") ?: after_prefix(name, "&")
		       ?: after_prefix(name, "alloc::boxed::Box<");
}

static bool names_text(const char *name)
{
	static const char *const texts[] = { "str", "std::path::Path", "std::ffi::os_str::OsStr" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const char *rest = after_prefix(name, texts[i]);

		if (rest && strchr(",>", *rest))
			return true;
	}
	return false;
}

static bool recognise_slice(struct arena *arena, const struct member *slice, const char *referent,
			    struct known_type *known)
{
	known->kind = names_text(referent) ? KNOWN_TEXT : KNOWN_SEQUENCE;
	return (known->kind == KNOWN_TEXT || *referent == '[') &&
	       find_within(arena, slice, "data_ptr", &known->data) &&
	       find_within(arena, slice, "length", &known->length) && take_element_from_data(known);
}

static bool recognise_buffer(struct arena *arena, const struct type *type, struct known_type *known)
{
	struct member buffer;

	return find_nested_member(arena, type, "buf", &buffer) &&
	       find_within(arena, &buffer, NULL, &known->data) &&
	       find_nested_member(arena, type, "len", &known->length);
}

/* The buffer's pointer has lost its type since Rust 1.82, so the element is the type's argument. */
static bool recognise_vec(struct arena *arena, const struct type *type, struct known_type *known)
{
	struct template_arguments arguments;

	if (!type_template_arguments(type, &arguments) || !arguments.count)
		return false;
	known->kind = KNOWN_SEQUENCE;
	known->element = arguments.at[0].type;
	return recognise_buffer(arena, type, known);
}

/* Rc and Arc point to their counts, which the value follows. */
static bool recognise_counted(struct arena *arena, const struct type *type,
			      struct known_type *known)
{
	const char *referent = strchr(type_name(type), '<') + 1;
	struct member pointer, value;

	known->kind = KNOWN_POINTER;
	if (!find_nested_member(arena, type, "ptr", &pointer))
		return false;
	if (names_text(referent) ? !recognise_slice(arena, &pointer, referent, known)
				 : !find_within(arena, &pointer, NULL, &known->data) ||
					   known->data.type->size != pointer.type->size)
		return false;
	if (!find_nested_member(arena, type_inner(known->data.type), "value data", &value))
		return false;
	known->element = value.type;
	known->skipped = value.bit_offset / 8;
	return true;
}

/* A tuple's members, like those of a tuple struct or variant, are called __0, __1... */
static bool recognise_tuple(const struct type *type, struct known_type *known)
{
	known->kind = KNOWN_TUPLE;
	if (!type->source->members(type, &known->parts))
		return false;
	return known->parts.count ? equal(known->parts.at[0].name, "__0")
				  : equal(type_name(type), "()");
}

/* NonZero<u8> wraps its number in one struct or in two, by the version. */
static bool recognise_number(const struct type *type, struct known_type *known)
{
	struct members members = {};

	if (!type->source->members(type, &members) || members.count != 1)
		return false;
	*known = (struct known_type){ .kind = KNOWN_WRAPPER, .data = members.at[0] };
	return true;
}

static bool is_called(const struct type *type, const char *scope, const char *name)
{
	const char *rest = after_prefix(type_name(type), name);

	return rest && (!*rest || *rest == '<') && after_prefix(type_qualified_name(type), scope);
}

bool recognise_rust(struct arena *arena, const struct type *type, struct known_type *known)
{
	const char *name = type_name(type), *referent = name ? referent_of(name) : NULL;
	struct member whole = { .type = type };

	if (type->kind == TYPE_POINTER && referent) {
		*known = (struct known_type){ .kind = KNOWN_POINTER, .data = whole };
		return take_element_from_data(known);
	}
	if (type->kind != TYPE_STRUCT || !name)
		return false;
	if (referent)
		return recognise_slice(arena, &whole, referent, known);
	if (is_called(type, "alloc::vec::", "Vec"))
		return recognise_vec(arena, type, known);
	if (is_called(type, "alloc::string::", "String") ||
	    is_called(type, "std::path::", "PathBuf") ||
	    is_called(type, "std::ffi::", "OsString")) {
		known->kind = KNOWN_TEXT;
		return recognise_buffer(arena, type, known) && take_element_from_data(known);
	}
	if (strchr(name, '<') &&
	    (is_called(type, "alloc::rc::", "Rc") || is_called(type, "alloc::sync::", "Arc")))
		return recognise_counted(arena, type, known);
	if (after_prefix(name, "NonZero") && after_prefix(type_qualified_name(type), "core::num::"))
		return recognise_number(type, known);
	return recognise_tuple(type, known);
}
