// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds types and enumerators by name, for casts and constants, and the definition of a struct that
 * a unit only declares.
 *
 * A name is matched from its end, so "Order" finds shop::Order. The probed function's own unit is
 * asked first, as the compiler would have. Among other units a name must mean one thing.
 */
#include "program/dwarf/types.h"

/* How many units are compared, counting from the first that has a match. */
#define MOST_UNITS_COMPARED 16
#define DEEPEST_CLASS 8

struct name_search {
	struct arena *arena;
	const char *name;	/* with its scopes, and without blanks */
	const char *identifier; /* its last part, without template arguments */
	int tag;		/* 0 for any type; DW_TAG_enumerator */
	bool needs_full_name;
	Dwarf_Die found, enumeration;
	bool is_full_match, is_ambiguous;
};

/* Compilers differ in where they put blanks: vector<int, allocator<int> >. */
static const char *without_blanks(struct arena *arena, const char *name)
{
	struct strings words = text_split(arena, name, " ");

	return strings_join(arena, &words, "", SIZE_MAX);
}

static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool has_wanted_tag(const struct name_search *search, int tag)
{
	if (search->tag)
		return tag == search->tag || (is_class(tag) && is_class(search->tag));
	return is_class(tag) || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_typedef || tag == DW_TAG_base_type;
}

/* Two types are taken to be the same if they have the same size and line. */
static bool is_same_thing(Dwarf_Die a, Dwarf_Die b)
{
	if (dwarf_tag(&a) == DW_TAG_enumerator)
		return die_number(&a, DW_AT_const_value, 0) == die_number(&b, DW_AT_const_value, 0);
	if (!peel_type(&a) || !peel_type(&b) || dwarf_hasattr(&a, DW_AT_declaration) ||
	    dwarf_hasattr(&b, DW_AT_declaration))
		return true;
	return dwarf_bytesize(&a) == dwarf_bytesize(&b) &&
	       die_number(&a, DW_AT_decl_line, 0) == die_number(&b, DW_AT_decl_line, 0);
}

static bool offer(struct name_search *search, Dwarf_Die *die, const char *scope)
{
	const char *own = dwarf_diename(die), *full;
	bool is_full_match;

	if (!own || !after_prefix(own, search->identifier) ||
	    !has_wanted_tag(search, dwarf_tag(die)) || dwarf_hasattr(die, DW_AT_declaration))
		return false;
	full = without_blanks(search->arena, text_format(search->arena, "%s%s", scope, own));
	is_full_match = equal(full, search->name);
	if (!is_full_match && (search->needs_full_name || search->is_full_match ||
			       !ends_with(full, text_format(search->arena, "::%s", search->name))))
		return false;
	if (search->found.addr && is_full_match == search->is_full_match) {
		search->is_ambiguous |= !is_same_thing(*die, search->found);
		return false;
	}
	search->found = *die;
	search->is_full_match = is_full_match;
	search->is_ambiguous = false;
	return true;
}

/* A class is entered only if the name has it as a scope, or for a bare enumerator. */
static void consider_nested(struct name_search *search, Dwarf_Die *die, const char *scope,
			    unsigned int depth)
{
	const char *own = dwarf_diename(die), *inner = scope;
	int tag = dwarf_tag(die);
	Dwarf_Die child;

	offer(search, die, scope);
	if (tag == DW_TAG_enumeration_type && search->tag == DW_TAG_enumerator) {
		dwarf_each_child(&child, die)
			if (after_prefix(dwarf_diename(&child) ?: "", search->identifier) &&
			    (offer(search, &child, scope) ||
			     offer(search, &child,
				   text_format(search->arena, "%s%s::", scope, own ?: ""))))
				search->enumeration = *die;
		return;
	}
	if ((!is_class(tag) && tag != DW_TAG_union_type) || depth > DEEPEST_CLASS ||
	    (search->tag != DW_TAG_enumerator && !(own && strstr(search->name, "::"))))
		return;
	if (own)
		inner = text_format(search->arena, "%s%s::", scope, own);
	dwarf_each_child(&child, die)
		consider_nested(search, &child, inner, depth + 1);
}

static void consider(Dwarf_Die *die, const char *scope, void *data)
{
	consider_nested(data, die, scope, 0);
}

static void search_all_units(struct debuginfo *debuginfo, struct name_search *search)
{
	struct sieve sieve = sieve_for_name(debuginfo, search->identifier);
	unsigned int compared = 0;

	vec_each(unit, &debuginfo->units) {
		Dwarf_Die die;

		if (compared < MOST_UNITS_COMPARED && unit_passes(&sieve, unit) &&
		    unit_dies(debuginfo, unit, &die, NULL)) {
			visit_unit(search->arena, &die, consider, search);
			compared += !!search->found.addr;
		}
	}
}

/* "vector" for "std::vector<a::b>". A Go name has no scopes, and so is all of it. */
static const char *identifier_of(struct arena *arena, const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *c = name; *c; c++) {
		depth += (*c == '<') - (*c == '>');
		if (!depth && after_prefix(c, "::"))
			start = c + 2;
	}
	return text_slice(arena, start, strcspn(start, "<"));
}

/* The answer for the whole file is kept, since each site of a probe asks again. */
static struct name_search find_named(struct debuginfo *debuginfo, const struct function_copy *near,
				     const char *name, int tag, bool needs_full_name)
{
	SCRATCH(scratch, debuginfo->arena);
	struct name_search search = { .arena = scratch,
				      .name = without_blanks(scratch, name),
				      .identifier = identifier_of(scratch, name),
				      .tag = tag,
				      .needs_full_name = needs_full_name };
	Dwarf_Die function, unit = {}, child;
	const struct name_search *known;
	const char *key;

	if (near && die_at(debuginfo, near->function, &function)) {
		dwarf_each_child(&child, &function)
			consider(&child, "", &search);
		if (search.found.addr)
			return search;
		dwarf_diecu(&function, &unit, NULL, NULL);
	}
	key = text_format(scratch, "%p %d %d %s", unit.addr, tag, needs_full_name, search.name);
	known = map_get(&debuginfo->definitions, key);
	if (known)
		return *known;
	if (unit.addr)
		visit_unit(scratch, &unit, consider, &search);
	else
		search_all_units(debuginfo, &search);
	if (unit.addr && !search.found.addr)
		search = find_named(debuginfo, NULL, name, tag, needs_full_name);
	*map_place(debuginfo->arena, &debuginfo->definitions, text_copy(debuginfo->arena, key)) =
		arena_copy(debuginfo->arena, &search, sizeof(search));
	return search;
}

/* visit_unit() gives an anonymous namespace no name, and so a search must not have one. */
static const char *searchable_name(struct debuginfo *debuginfo, Dwarf_Die *die)
{
	const char *name = die_source_name(debuginfo->arena, debuginfo, die);

	return after_prefix(name, "(anonymous namespace)::") ?: name;
}

bool find_type_definition(struct debuginfo *debuginfo, Dwarf_Die *die)
{
	struct name_search search;

	if (!dwarf_diename(die))
		return false;
	search = find_named(debuginfo, NULL, searchable_name(debuginfo, die), dwarf_tag(die), true);
	if (search.found.addr && !search.is_ambiguous)
		*die = search.found;
	return !dwarf_hasattr(die, DW_AT_declaration);
}

static int tag_for(const char *keyword)
{
	if (!keyword)
		return 0;
	return equal(keyword, "union")	? DW_TAG_union_type
	       : equal(keyword, "enum") ? DW_TAG_enumeration_type
					: DW_TAG_structure_type;
}

/* In C a typedef and a struct of one name may be different types, and a bare name is the first. */
struct named_type debuginfo_find_name(struct debuginfo *debuginfo, const struct function_copy *near,
				      const struct type_query *query)
{
	bool is_bare_in_c = !query->keyword && near && near->language == LANGUAGE_C;
	int tag = query->is_enumerator ? DW_TAG_enumerator : tag_for(query->keyword);
	struct name_search search = {};
	struct named_type named = {};
	Dwarf_Attribute value;

	if (is_bare_in_c && !tag)
		search = find_named(debuginfo, near, query->name, DW_TAG_typedef, false);
	if (!search.found.addr)
		search = find_named(debuginfo, near, query->name, tag, false);
	if (!search.found.addr)
		return named;
	named.is_ambiguous = search.is_ambiguous;
	named.type =
		type_of_die(debuginfo, query->is_enumerator ? &search.enumeration : &search.found);
	if (query->is_enumerator && dwarf_attr(&search.found, DW_AT_const_value, &value))
		named.value = constant_of(&value, named.type->is_signed,
					  8 * MINIMUM(named.type->size, 8));
	return named;
}
