// SPDX-License-Identifier: LGPL-2.1-or-later
/* Go's built-in types, which its DWARF describes as structs. The fixture is whole.go. */
#include "program/language/printers.h"

/* An interface with methods has a table of them, whose pointer to the type Go 1.22 renamed. */
static bool recognise_interface(struct arena *arena, const struct type *type,
				struct known_type *known)
{
	struct member descriptor;

	known->kind = KNOWN_INTERFACE;
	known->nothing = "nil";
	if (!find_nested_member(arena, type, "data", &known->data) ||
	    !find_nested_member(arena, type, "tab _type", &known->flag) ||
	    known->flag.type->kind != TYPE_POINTER)
		return false;
	known->has_method_table = equal(known->flag.name, "tab");
	if (!known->has_method_table)
		return true;
	if (!find_nested_member(arena, type_inner(known->flag.type), "_type Type", &descriptor))
		return false;
	known->type_offset = descriptor.bit_offset / 8;
	return true;
}

bool recognise_go(struct arena *arena, const struct type *type, struct known_type *known)
{
	switch (type->go_kind) {
	case GO_STRING:
	case GO_SLICE:
		known->kind = type->go_kind == GO_STRING ? KNOWN_TEXT : KNOWN_SEQUENCE;
		return find_nested_member(arena, type, "str array", &known->data) &&
		       find_nested_member(arena, type, "len", &known->length) &&
		       take_element_from_data(known);
	case GO_INTERFACE:
		return recognise_interface(arena, type, known);
	case GO_RESULTS:
		known->kind = KNOWN_TUPLE;
		return type->source->members(type, &known->parts);
	default:
		return false;
	}
}
