// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Small helpers over libdw: reading a DIE's attributes with a default in place of an error, and
 * visiting the DIEs of a unit. They are declared in internal.h.
 */
#include "program/dwarf/internal.h"

/* Bounds the work on a damaged list of ranges. */
#define MOST_RANGES 65536

bool die_flag(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
										     : number;
}

const char *die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

bool die_reference(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

struct ranges die_ranges(struct arena *arena, Dwarf_Die *die)
{
	struct ranges ranges = {};
	struct range range;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; ranges.count < MOST_RANGES &&
			       (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
		vec_push(arena, &ranges, range);
	return ranges;
}

int64_t constant_of(Dwarf_Attribute *attribute, bool is_signed, unsigned int bits)
{
	Dwarf_Word number = 0;

	/*
	 * DW_FORM_data1 and its like have no sign, and dwarf_formsdata() would invent one: the byte
	 * 0xfe as the value of an int means 254. Only the width of the type decides.
	 */
	if (dwarf_whatform(attribute) == DW_FORM_sdata ||
	    dwarf_whatform(attribute) == DW_FORM_implicit_const)
		dwarf_formsdata(attribute, (Dwarf_Sword *)&number);
	else
		dwarf_formudata(attribute, &number);
	return is_signed ? sign_extend(number, bits) : (int64_t)low_bits(number, bits ?: 64);
}

Dwarf_Attribute *as_expression(Dwarf_Attribute *attribute)
{
	/*
	 * Both forms are a length and then the bytes. The length is one byte in the first and a
	 * ULEB128 in the second, which is the same thing below 128.
	 */
	if (attribute && attribute->form == DW_FORM_block1 && *attribute->valp < 0x80)
		attribute->form = DW_FORM_exprloc;
	return attribute;
}

/* Only moves forwards, so that a damaged DW_AT_sibling cannot cause an endless loop. */
bool next_sibling(Dwarf_Die *die)
{
	const void *before = die->addr;

	return !dwarf_siblingof(die, die) && die->addr > before;
}

struct visitor {
	struct arena *arena;
	visit_fn *visit;
	void *data;
	struct map imported; /* the units already visited, since several may import the same one */
};

/* @prefix names the enclosing namespaces, as in "a::b::". Anonymous ones add nothing to it. */
static void visit_scope(struct visitor *visitor, Dwarf_Die *scope, const char *prefix,
			unsigned int depth)
{
	Dwarf_Die child, imported;

	if (depth > DEEPEST_DIE)
		return;
	dwarf_each_child(&child, scope) {
		int tag = dwarf_tag(&child);
		const char *name = tag == DW_TAG_namespace ? dwarf_diename(&child) : NULL;

		if (tag == DW_TAG_namespace)
			visit_scope(visitor, &child,
				    name ? text_format(visitor->arena, "%s%s::", prefix, name)
					 : prefix,
				    depth + 1);
		else if (tag != DW_TAG_imported_unit)
			visitor->visit(&child, prefix, visitor->data);
		else if (die_reference(&child, DW_AT_import, &imported) &&
			 set_add_number(visitor->arena, &visitor->imported,
					(uintptr_t)imported.addr))
			visit_scope(visitor, &imported, prefix, depth + 1);
	}
}

void visit_unit(struct arena *arena, Dwarf_Die *unit, visit_fn *visit, void *data)
{
	struct visitor visitor = { .arena = arena, .visit = visit, .data = data };

	visit_scope(&visitor, unit, "", 0);
}
