// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the block in which a source line declares a local variable, and so the code in which that
 * variable is in scope.
 */
#include "program/dwarf/internal.h"

static bool declares(Dwarf_Die *scope, unsigned int line)
{
	Dwarf_Die child;

	dwarf_each_child(&child, scope)
		if (dwarf_tag(&child) == DW_TAG_variable &&
		    die_number(&child, DW_AT_decl_line, 0) == line)
			return true;
	return false;
}

/* A copy's block may list only the variables that survived optimisation. Its origin has all. */
static bool holds_declaration(Dwarf_Die *scope, unsigned int line)
{
	Dwarf_Die origin;

	return declares(scope, line) ||
	       (die_reference(scope, DW_AT_abstract_origin, &origin) && declares(&origin, line));
}

/* Searches @scope and the blocks within it, but not the functions that are inlined there. */
static bool find_scope(Dwarf_Die *scope, unsigned int line, unsigned int depth, Dwarf_Die *found)
{
	Dwarf_Die block;

	*found = *scope;
	if (holds_declaration(scope, line))
		return true;
	dwarf_each_child(&block, scope)
		if (dwarf_tag(&block) == DW_TAG_lexical_block && depth < DEEPEST_DIE &&
		    find_scope(&block, line, depth + 1, found))
			return true;
	return false;
}

struct ranges declaring_scope(struct arena *arena, const struct function_copy *copy,
			      unsigned int line)
{
	Dwarf_Die function, scope;

	if (!die_of_copy(copy, &function) || !find_scope(&function, line, 0, &scope))
		return (struct ranges){};
	return die_ranges(arena, &scope);
}
