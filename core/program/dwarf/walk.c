// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists a unit's functions through libdw. This is slow, but handles every form that libdw does, so
 * it serves the units that skim.c gives up on, and is what the tests compare skim.c with.
 */
#include "program/dwarf/internal.h"

struct walker {
	struct debuginfo *debuginfo;
	struct function_dies *functions;
};

/* Unlike die_string(), this does not look in the DIE's origin. index.c does that later. */
static const char *own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const void *own_reference(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), &target) ? target.addr : NULL;
}

/* Returns the number by which the functions within it name it as their parent. */
static uint32_t add_function(struct walker *walker, Dwarf_Die *die, uint32_t parent)
{
	struct function_die function = {
		.die = die->addr,
		.origin = own_reference(die, DW_AT_abstract_origin)
				  ?: own_reference(die, DW_AT_specification),
		.name = own_string(die, DW_AT_name),
		.linkage_name = own_string(die, DW_AT_linkage_name)
					?: own_string(die, DW_AT_MIPS_linkage_name),
		.parent = parent,
		.is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine,
		.has_code = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges) ||
			    dwarf_hasattr(die, DW_AT_entry_pc),
		.is_declaration = dwarf_hasattr(die, DW_AT_declaration),
	};

	vec_push(walker->debuginfo->arena, walker->functions, function);
	return walker->functions->count;
}

/* False if the DIEs are damaged. */
static bool walk_children(struct walker *walker, Dwarf_Die *scope, uint32_t parent,
			  unsigned int depth)
{
	Dwarf_Die child;

	dwarf_each_child(&child, scope) {
		int tag = dwarf_tag(&child);
		uint32_t inner = parent;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			inner = add_function(walker, &child, parent);
		if (tag <= 0 || depth > DEEPEST_DIE ||
		    !walk_children(walker, &child, inner, depth + 1))
			return false;
	}
	return true;
}

void walk_unit(struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions)
{
	struct walker walker = { debuginfo, functions };
	Dwarf_Die die;

	if (!unit_dies(debuginfo, unit, &die, NULL) || dwarf_tag(&die) <= 0 ||
	    !walk_children(&walker, &die, 0, 0))
		record_damage(debuginfo, text_format(debuginfo->arena, "the DWARF of %s is damaged",
						     unit->image->file->path));
}
