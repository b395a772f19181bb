// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Spells a type as perf probe's -V does. Typedefs keep their names, qualifiers are left out, and no
 * blank comes before a star: "const struct file *" is "struct file*".
 */
#include "program/dwarf/internal.h"

static const char *keyword_of(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_class_type:
		return "class ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

/* @type is NULL for void. Of an array, the dimensions before @dimension are left out. */
static void spell(struct text *text, Dwarf_Die *type, unsigned int dimension, unsigned int depth)
{
	int tag = type ? dwarf_tag(type) : 0;
	uint64_t length;
	Dwarf_Die inner;

	if (!type || depth > DEEPEST_TYPE) {
		text_add(text, type ? "?" : "void");
	} else if (dwarf_diename(type) || *keyword_of(tag)) {
		text_addf(text, "%s%s", keyword_of(tag), dwarf_diename(type) ?: "{...}");
	} else if (tag == DW_TAG_subroutine_type) {
		text_add(text, "(function_type)");
	} else {
		spell(text, die_reference(type, DW_AT_type, &inner) ? &inner : NULL, 0, depth + 1);
		if (tag == DW_TAG_pointer_type)
			text_add(text, "*");
		else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
			text_add(text, "&");
		else if (tag == DW_TAG_ptr_to_member_type &&
			 die_reference(type, DW_AT_containing_type, &inner))
			text_addf(text, " %s::*", dwarf_diename(&inner) ?: "");
		while (tag == DW_TAG_array_type && dimension < DEEPEST_TYPE &&
		       array_dimension(type, dimension++, &length))
			text_add(text, length ? text_format(text->arena, "[%ju]", (uintmax_t)length)
					      : "[]");
	}
}

const char *spell_type(struct arena *arena, Dwarf_Die *type, unsigned int dimension)
{
	TEXT(text, arena);

	spell(&text, type, dimension, 0);
	return text_string(&text);
}
