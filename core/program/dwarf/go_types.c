// SPDX-License-Identifier: LGPL-2.1-or-later
/* Go's DWARF ties each type to the descriptor that an interface points to at run time. */
#include "program/dwarf/types.h"

#define DW_AT_GO_RUNTIME_TYPE 0x2904

struct go_type {
	Dwarf_Die die;
	vaddr_t descriptor;
};

struct go_type_lister {
	struct go_types *types;
	vaddr_t first;
};

/* Newer linkers count from the first descriptor, and older ones give the address. */
static void list_go_type(Dwarf_Die *die, UNUSED const char *scope, void *data)
{
	const struct go_type_lister *lister = data;
	struct arena *arena = lister->types->debuginfo->arena;
	Dwarf_Attribute attribute;
	Dwarf_Addr address = 0;
	const char *name;

	if (!dwarf_attr(die, DW_AT_GO_RUNTIME_TYPE, &attribute) || !(name = dwarf_diename(die)) ||
	    (dwarf_formaddr(&attribute, &address) && dwarf_formudata(&attribute, &address)) ||
	    !address)
		return;
	if (address < lister->first)
		address += lister->first;
	vec_push(arena, &lister->types->names, (struct enumerator){ name, (int64_t)address });
	*map_place(arena, &lister->types->by_name, name) =
		arena_make(arena, struct go_type, *die, address);
}

static int by_descriptor(const void *a, const void *b)
{
	return COMPARE((uint64_t)((const struct enumerator *)a)->value,
		       (uint64_t)((const struct enumerator *)b)->value);
}

const struct go_types *debuginfo_go_types(struct debuginfo *debuginfo, vaddr_t first)
{
	struct go_type_lister lister = { debuginfo->go_types, first };

	if (lister.types)
		return lister.types;
	lister.types = arena_make(debuginfo->arena, struct go_types, .debuginfo = debuginfo);
	vec_each(unit, &debuginfo->units) {
		Dwarf_Die die;

		if (unit_dies(debuginfo, unit, &die, NULL) && dwarf_srclang(&die) == DW_LANG_Go)
			visit_unit(debuginfo->arena, &die, list_go_type, &lister);
	}
	vec_sort(&lister.types->names, by_descriptor);
	return debuginfo->go_types = lister.types;
}

struct named_type go_type_named(const struct go_types *types, const char *name)
{
	struct go_type *found = map_get(&types->by_name, name);

	if (!found)
		return (struct named_type){};
	return (struct named_type){ .type = type_of_die(types->debuginfo, &found->die),
				    .value = (int64_t)found->descriptor };
}
