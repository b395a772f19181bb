// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the DIEs around a DIE, to which it has no link.
 *
 * dwarf_getscopes_die() walks the unit from its start at each call. Asked for every function in a
 * unit, that takes time by the square of the unit's size: minutes for a large C++ program. Here the
 * search goes down from the unit's own DIE instead. A DIE lies within the last child that starts
 * before it, and the list of each parent's children is kept for a binary search.
 */
#include "program/dwarf/internal.h"

/* A DIE that has children. */
struct branch {
	const void *start;
	const void *end; /* its next sibling; NULL if it is the last */
};

struct branches VEC(struct branch);

static const struct branches *branches_of(struct debuginfo *debuginfo, Dwarf_Die *parent)
{
	struct arena *arena = debuginfo->arena;
	struct branches *branches = map_get_number(&debuginfo->branches, (uintptr_t)parent->addr);
	Dwarf_Die child;

	if (branches)
		return branches;
	branches = arena_alloc(arena, 1, sizeof(*branches));
	dwarf_each_child(&child, parent) {
		if (branches->count && !vec_last(branches)->end)
			vec_last(branches)->end = child.addr;
		if (dwarf_haschildren(&child) > 0)
			vec_push(arena, branches, (struct branch){ .start = child.addr });
	}
	*map_place_number(arena, &debuginfo->branches, (uintptr_t)parent->addr) = branches;
	return branches;
}

struct dies dies_around(struct arena *arena, struct debuginfo *debuginfo, Dwarf_Die *die)
{
	struct dies around = {};
	Dwarf_Die parent;

	if (!dwarf_diecu(die, &parent, NULL, NULL))
		return around;
	while (around.count < DEEPEST_DIE) {
		const struct branches *branches = branches_of(debuginfo, &parent);
		size_t after = vec_partition(each, branches, each->start < die->addr);
		const struct branch *branch = after ? &branches->at[after - 1] : NULL;

		if (!branch || (branch->end && branch->end <= die->addr) ||
		    !die_at(debuginfo, branch->start, &parent))
			break;
		vec_push(arena, &around, parent);
	}
	return around;
}

const char *scoped_name(struct arena *arena, struct debuginfo *debuginfo, const void *origin,
			const char *name)
{
	SCRATCH(scratch, arena);
	struct dies around = {};
	TEXT(text, scratch);
	Dwarf_Die die;

	if (die_at(debuginfo, origin, &die))
		around = dies_around(scratch, debuginfo, &die);
	vec_each(each, &around) {
		const char *scope = dwarf_diename(each);

		if (!scope && dwarf_tag(each) == DW_TAG_namespace)
			scope = "(anonymous namespace)";
		if (scope)
			text_addf(&text, "%s::", scope);
	}
	return text.count ? text_format(arena, "%s%s", text_string(&text), name) : name;
}

const char *qualified_name_of_copy(const struct function_copy *copy)
{
	struct debuginfo *debuginfo = copy->debuginfo;

	if (copy->language == LANGUAGE_C || copy->language == LANGUAGE_GO)
		return copy->name;
	return scoped_name(debuginfo->arena, debuginfo, copy->function, copy->name);
}
