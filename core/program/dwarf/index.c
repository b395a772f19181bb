// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds functions by name and by address, reading as few units as it can.
 *
 * A query usually concerns one function among many thousands, and there is no stored index to ask.
 * Nor is it enough to look for DIEs that have the name, since those with the code often have none:
 *
 *   <a> DW_TAG_subprogram            name "area", declaration (within its class)
 *   <b> DW_TAG_subprogram            specification <a>, inline
 *   <c> DW_TAG_subprogram            abstract_origin <b>, low_pc: the out-of-line copy
 *   <d> DW_TAG_subprogram            name "main", low_pc
 *   <e>   DW_TAG_inlined_subroutine  abstract_origin <b>, ranges: an inlined copy
 *
 * To index a unit is to list these DIEs in unit->functions, with skim.c or else walk.c. Each entry
 * then inherits the names that it lacks along its chain of origins, which may lead into other
 * units, and remembers the last DIE of the chain. So <c> and <e> are both called "area", and <a>
 * identifies them as copies of one function.
 *
 * Which units are indexed depends on the query:
 *
 * - For a name, those that pass the sieve (sieve.c). The answer is kept. After QUERIES_BEFORE_TABLE
 *   different names, all units are indexed, and a hash table answers from then on.
 * - For a test such as a glob, all of them, since there is no name to sieve for.
 * - For an address, the one that unit_at() gives. Its functions' ranges are then sorted.
 */
#include "base/parallel.h"
#include "program/dwarf/internal.h"
#include "program/dwarf/naming.h"
#include "program/elf/names.h"

/* Each sieving is a pass over all the DWARF. After this many, indexing it all is cheaper. */
#define QUERIES_BEFORE_TABLE 8

static void index_unit(struct debuginfo *debuginfo, struct unit *unit)
{
	if (unit->is_indexed)
		return;
	unit->is_indexed = true;
	if (debuginfo->is_plain || unit->needs_walk ||
	    !skim_unit(debuginfo->arena, debuginfo, unit, &unit->functions))
		walk_unit(debuginfo, unit, &unit->functions);
}

struct indexing {
	struct debuginfo *debuginfo;
	struct sieve sieve;
};

/* Runs in any thread. A unit that needs libdw is only marked, for index_units() to walk. */
static void skim_if_passed(struct arena *thread_arena, size_t index, void *data)
{
	const struct indexing *indexing = data;
	const struct debuginfo *debuginfo = indexing->debuginfo;
	struct unit *unit = &debuginfo->units.at[index];

	if (unit->is_indexed || !sieve_passes_function(thread_arena, &indexing->sieve, unit))
		return;
	unit->is_indexed =
		!debuginfo->is_plain && skim_unit(thread_arena, debuginfo, unit, &unit->functions);
	unit->needs_walk = !unit->is_indexed;
}

/* Indexes the units that pass. Only skimming is done in threads, as libdw is not thread-safe. */
static void index_units(struct debuginfo *debuginfo, struct sieve sieve)
{
	run_pieces(debuginfo->arena, threads_for(debuginfo->main.info.size), debuginfo->units.count,
		   skim_if_passed, &(struct indexing){ debuginfo, sieve });
	vec_each(unit, &debuginfo->units)
		if (unit->needs_walk)
			index_unit(debuginfo, unit);
}

/* The entry for that DIE in an indexed unit, or NULL. */
static struct function_die *function_in(struct unit *unit, const void *die)
{
	size_t index = vec_partition(each, &unit->functions, (uintptr_t)each->die < (uintptr_t)die);

	return index < unit->functions.count && unit->functions.at[index].die == die
		       ? &unit->functions.at[index]
		       : NULL;
}

/*
 * Gives @function the names of its origin where it has none, and changes function->origin from the
 * next DIE of the chain to the last. A function without an origin becomes its own.
 */
static void inherit_from_origin(struct debuginfo *debuginfo, struct unit *unit,
				struct function_die *function, unsigned int depth)
{
	struct function_die *origin;

	if (function->is_linked)
		return;
	function->is_linked = true;
	origin = function->origin ? function_in(unit, function->origin) : NULL;
	if (!origin && function->origin && (unit = unit_holding(debuginfo, function->origin))) {
		index_unit(debuginfo, unit);
		origin = function_in(unit, function->origin);
	}
	function->origin = function->die;
	function->is_nested = function->parent && !function->is_inlined;
	if (!origin || depth > LONGEST_CHAIN)
		return;
	inherit_from_origin(debuginfo, unit, origin, depth + 1);
	function->name = function->name ?: origin->name;
	function->linkage_name = function->linkage_name ?: origin->linkage_name;
	function->origin = origin->origin;
	function->is_nested |= origin->is_nested;
}

static struct function_dies *functions_with_names(struct debuginfo *debuginfo, struct unit *unit)
{
	index_unit(debuginfo, unit);
	vec_each(function, &unit->functions)
		if (!function->is_linked)
			inherit_from_origin(debuginfo, unit, function, 0);
	return &unit->functions;
}

/* Whether @identifier is its linkage name, or its name without template arguments. */
static bool has_identifier(const struct function_die *function, const char *identifier,
			   size_t length)
{
	const char *name = function->name;

	if (name && *name == *identifier && !strncmp(name, identifier, length) &&
	    identifier_length(name) == length)
		return true;
	return function->linkage_name && equal(function->linkage_name, identifier);
}

static void add_to_table(struct debuginfo *debuginfo, const char *key, struct function_ref ref)
{
	void **place = map_place(debuginfo->arena, &debuginfo->by_identifier, key);

	if (!*place)
		*place = arena_alloc(debuginfo->arena, 1, sizeof(struct function_refs));
	vec_push(debuginfo->arena, (struct function_refs *)*place, ref);
}

/* Indexes every unit, and lists each definition under the keys that has_identifier() accepts. */
static void build_table(struct debuginfo *debuginfo)
{
	debuginfo->has_table = true;
	index_units(debuginfo, (struct sieve){});
	vec_each(unit, &debuginfo->units) {
		const struct function_dies *functions = functions_with_names(debuginfo, unit);

		vec_each(function, functions) {
			struct function_ref ref = { unit, function };
			const char *key = function->name ?: "";

			if (function->is_declaration)
				continue;
			if (key[identifier_length(key)])
				key = text_slice(debuginfo->arena, key, identifier_length(key));
			add_to_table(debuginfo, key, ref);
			if (function->linkage_name && !equal(function->linkage_name, key))
				add_to_table(debuginfo, function->linkage_name, ref);
		}
	}
}

static struct function_refs search_with_sieve(struct debuginfo *debuginfo, const char *identifier)
{
	size_t length = strlen(identifier);
	struct function_refs found = {};

	index_units(debuginfo, sieve_for_name(debuginfo, identifier));

	vec_each(unit, &debuginfo->units) {
		const struct function_dies *functions;

		if (!unit->is_indexed)
			continue;
		functions = functions_with_names(debuginfo, unit);
		vec_each(function, functions)
			if (!function->is_declaration &&
			    has_identifier(function, identifier, length))
				vec_push(debuginfo->arena, &found,
					 (struct function_ref){ unit, function });
	}
	return found;
}

/* Adds nothing if the DIE has no code, or the linker discarded it. */
static void add_copy(struct debuginfo *debuginfo, struct unit *unit, struct function_die *function,
		     struct function_copies *copies)
{
	const struct function_copy *copy = copy_of_die(debuginfo, unit, function);

	if (copy)
		vec_push(debuginfo->arena, copies, copy);
}

/* The definitions of @identifier. NULL means none, but only after cache_functions(). */
static const struct function_refs *cached_functions(const struct debuginfo *debuginfo,
						    const char *identifier)
{
	return map_get(debuginfo->has_table ? &debuginfo->by_identifier : &debuginfo->sifted,
		       identifier);
}

static void cache_functions(struct debuginfo *debuginfo, const char *identifier)
{
	struct function_refs found;

	if (debuginfo->has_table || cached_functions(debuginfo, identifier))
		return;
	if (debuginfo->sifted.count == QUERIES_BEFORE_TABLE)
		return build_table(debuginfo);
	found = search_with_sieve(debuginfo, identifier);
	*map_place(debuginfo->arena, &debuginfo->sifted, text_copy(debuginfo->arena, identifier)) =
		arena_copy(debuginfo->arena, &found, sizeof(found));
}

struct function_copies debuginfo_named(struct debuginfo *debuginfo, const char *identifier)
{
	const struct function_refs *found;
	struct function_copies copies = {};

	cache_functions(debuginfo, identifier);
	found = cached_functions(debuginfo, identifier) ?: &(struct function_refs){};
	vec_each(ref, found)
		add_copy(debuginfo, ref->unit, ref->function, &copies);
	return copies;
}

bool debuginfo_defines(const struct debuginfo *debuginfo, const char *identifier)
{
	return cached_functions(debuginfo, identifier) &&
	       cached_functions(debuginfo, identifier)->count;
}

struct strings debuginfo_without_code(struct debuginfo *debuginfo, const char *identifier)
{
	struct function_copies copies = debuginfo_named(debuginfo, identifier);
	const struct function_refs *found =
		cached_functions(debuginfo, identifier) ?: &(struct function_refs){};
	SCRATCH(scratch, debuginfo->arena);
	struct strings names = {};
	struct map seen = {};

	vec_each(copy, &copies)
		set_add_number(scratch, &seen, (uintptr_t)(*copy)->function);
	vec_each(ref, found) {
		Dwarf_Die die;

		if (set_add_number(scratch, &seen, (uintptr_t)ref->function->origin) &&
		    die_at(debuginfo, ref->function->origin, &die))
			vec_push(debuginfo->arena, &names,
				 die_source_name(debuginfo->arena, debuginfo, &die));
	}
	return names;
}

struct function_copies debuginfo_matching(struct debuginfo *debuginfo, name_test_fn *test,
					  void *data)
{
	struct function_copies copies = {};

	index_units(debuginfo, (struct sieve){});
	vec_each(unit, &debuginfo->units) {
		const struct function_dies *functions = functions_with_names(debuginfo, unit);

		vec_each(function, functions)
			if (function->has_code && function->name &&
			    test(function->name, function->linkage_name, data))
				add_copy(debuginfo, unit, function, &copies);
	}
	return copies;
}

/* Of functions that start at one address, the first in the unit sorts last, and is found. */
static int by_start(const void *a, const void *b)
{
	const struct function_span *left = a, *right = b;

	return COMPARE(left->range.start, right->range.start)
		       ?: COMPARE(right->function, left->function);
}

static void collect_spans(struct debuginfo *debuginfo, struct unit *unit)
{
	SCRATCH(scratch, debuginfo->arena);
	const struct function_dies *functions = functions_with_names(debuginfo, unit);

	unit->has_spans = true;
	vec_each(function, functions) {
		struct ranges ranges = {};
		Dwarf_Die die;

		if (function->has_code && !function->is_inlined &&
		    die_at(debuginfo, function->die, &die))
			ranges = die_ranges(scratch, &die);
		vec_each(range, &ranges)
			/* Linkers leave the ranges of discarded code at address 0 or 1. */
			if (range->start > 1 && range->end > range->start)
				vec_push(debuginfo->arena, &unit->spans,
					 (struct function_span){ *range, function });
	}
	vec_sort(&unit->spans, by_start);
}

const struct function_copy *debuginfo_function_at(struct debuginfo *debuginfo, vaddr_t address)
{
	struct unit *unit = unit_at(debuginfo, address);
	size_t after;

	if (!unit)
		return NULL;
	if (!unit->has_spans)
		collect_spans(debuginfo, unit);
	after = vec_partition(span, &unit->spans, span->range.start <= address);
	if (!after || address >= unit->spans.at[after - 1].range.end)
		return NULL;
	return copy_of_die(debuginfo, unit, unit->spans.at[after - 1].function);
}

bool unit_of_copy_defines(const struct function_copy *copy, const char *name)
{
	return vec_find(function, &unit_of_copy(copy)->functions,
			!function->is_declaration && !function->is_inlined &&
				equal(function->name, name));
}

struct function_copies copies_inlined_in(const struct function_copy *function)
{
	struct unit *unit = unit_of_copy(function);
	size_t position = function->source - unit->functions.at;
	struct function_copies copies = {};

	/* The entries are in the order of the DIEs, so all that it encloses follow it directly. */
	for (size_t i = position + 1;
	     i < unit->functions.count && unit->functions.at[i].parent > position; i++) {
		const struct function_copy *inner =
			copy_of_die(function->debuginfo, unit, &unit->functions.at[i]);

		if (inner && outermost_copy(inner) == function)
			vec_push(function->debuginfo->arena, &copies, inner);
	}
	return copies;
}
