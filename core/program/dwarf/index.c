// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds functions by name and by address, reading as few units as it can.
 *
 * A query usually concerns one function among many thousands, and few files have an index to ask.
 * So units are indexed as they are needed, which unit_functions.c explains.
 *
 * Which units are indexed depends on the query:
 *
 * - For a name, those that the stored index gives (stored_index.c), or else those that pass both
 *   .debug_names (debug_names.c) and the sieve (sieve.c). The answer is kept. After
 *   QUERIES_BEFORE_TABLE different names, all units are indexed, and a hash table answers.
 * - For a test such as a glob, all of them, unless it names a scope that the stored index can seek.
 * - For an address, the one that unit_at() gives. Its functions' ranges are then sorted.
 */
#include "program/dwarf/internal.h"
#include "program/dwarf/naming.h"
#include "program/elf/names.h"

/* Each sieving is a pass over all the DWARF. After this many, indexing it all is cheaper. */
#define QUERIES_BEFORE_TABLE 8
/* A pass over the stored index is that much shorter. */
#define INDEXED_QUERIES_BEFORE_TABLE 128
/* The same for passes over the functions of one unit. */
#define UNIT_SCANS_BEFORE_TABLE 1024

bool name_has_identifier(const char *name, const char *identifier)
{
	return *name == *identifier && after_prefix(name, identifier) &&
	       identifier_length(name) == strlen(identifier);
}

/* Whether @identifier is its linkage name, or its name without template arguments. */
static bool has_identifier(const struct function_die *function, const char *identifier)
{
	return (function->name && name_has_identifier(function->name, identifier)) ||
	       (function->linkage_name && *function->linkage_name == *identifier &&
		equal(function->linkage_name, identifier));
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
	index_units(debuginfo, every_unit(debuginfo->arena, debuginfo));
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

/* The query that has to expand a file's DWARF takes long enough without indexing it too. */
static bool is_later_query(const struct debuginfo *debuginfo)
{
	return debuginfo->main.pending.count && debuginfo->main.pending.at->was_cached;
}

/* Clears the flags of the units that cannot define the function. */
static void choose_units(struct debuginfo *debuginfo, const struct function_query *query,
			 bool *may_define)
{
	if (is_later_query(debuginfo))
		store_index(debuginfo);
	if (debuginfo->is_plain || ask_stored_index(debuginfo, query, may_define))
		return;
	ask_debug_names(debuginfo, query, may_define);
	sieve_units(debuginfo, query->identifier, may_define);
	if (bytes_to_skim(debuginfo, may_define) <= debuginfo->main.info.size / 2 ||
	    !(debuginfo->main.cache || *query->scope))
		return;
	/* Most of the work for an index has to be done anyway, and it will serve now or later. */
	store_index(debuginfo);
	ask_stored_index(debuginfo, query, may_define);
}

static struct function_refs search_units(struct debuginfo *debuginfo,
					 const struct function_query *query)
{
	SCRATCH(scratch, debuginfo->arena);
	bool *may_define = every_unit(scratch, debuginfo);
	struct function_refs found = {};

	choose_units(debuginfo, query, may_define);
	index_units(debuginfo, may_define);
	vec_each(unit, &debuginfo->units) {
		if (!may_define[unit - debuginfo->units.at])
			continue;
		vec_each(function, &unit->functions)
			if (!function->is_declaration &&
			    has_identifier(function, query->identifier))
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

static const struct function_refs *definitions_of(struct debuginfo *debuginfo,
						  const struct function_query *query)
{
	static const struct function_refs none;
	struct arena *arena = debuginfo->arena;
	const struct function_refs *known;
	struct function_refs found;
	const char *key;

	if (debuginfo->has_table)
		return map_get(&debuginfo->by_identifier, query->identifier) ?: &none;
	key = text_format(arena, "%d %s %s", query->wants_unused && debuginfo->main.names.size,
			  query->scope, query->identifier);
	known = map_get(&debuginfo->sifted, key);
	if (known)
		return known;
	if (debuginfo->sifted.count >=
	    (debuginfo->stored_index.size ? INDEXED_QUERIES_BEFORE_TABLE : QUERIES_BEFORE_TABLE)) {
		build_table(debuginfo);
		return definitions_of(debuginfo, query);
	}
	found = search_units(debuginfo, query);
	return *map_place(arena, &debuginfo->sifted, key) =
		       arena_copy(arena, &found, sizeof(found));
}

static struct function_copies copies_of(struct debuginfo *debuginfo,
					const struct function_refs *definitions)
{
	struct function_copies copies = {};

	vec_each(ref, definitions)
		add_copy(debuginfo, ref->unit, ref->function, &copies);
	return copies;
}

struct function_copies debuginfo_named_in(struct debuginfo *debuginfo, const char *identifier,
					  const char *scope)
{
	return copies_of(debuginfo, definitions_of(debuginfo, &(struct function_query){
								      identifier, scope, false }));
}

struct function_copies debuginfo_named(struct debuginfo *debuginfo, const char *identifier)
{
	return debuginfo_named_in(debuginfo, identifier, "");
}

struct function_copies copies_of_same_function(const struct function_copy *copy)
{
	struct debuginfo *debuginfo = copy->debuginfo;
	struct unit *unit = unit_of_copy(copy);
	const struct function_refs *namesakes;
	struct function_copies copies = {};

	if (!debuginfo->has_table && !debuginfo->is_plain &&
	    !has_references_between_units(debuginfo) &&
	    debuginfo->unit_scans++ < UNIT_SCANS_BEFORE_TABLE) {
		vec_each(function, &unit->functions)
			if (function->origin == copy->function && !function->is_declaration)
				add_copy(debuginfo, unit, function, &copies);
		return copies;
	}
	namesakes = definitions_of(
		debuginfo,
		&(struct function_query){ generic_name(debuginfo->arena, copy->name), "", false });
	vec_each(ref, namesakes)
		if (ref->function->origin == copy->function)
			add_copy(debuginfo, ref->unit, ref->function, &copies);
	return copies;
}

bool debuginfo_defines(struct debuginfo *debuginfo, const char *identifier)
{
	return definitions_of(debuginfo, &(struct function_query){ identifier, "", true })->count;
}

struct strings debuginfo_without_code(struct debuginfo *debuginfo, const char *identifier,
				      const char *scope)
{
	const struct function_refs *found =
		definitions_of(debuginfo, &(struct function_query){ identifier, scope, true });
	struct function_copies copies = copies_of(debuginfo, found);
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

#define MATCHING "matching functions"
/* A function may be inlined thousands of times, and its copies mostly lie close together. */
#define REMEMBERED_VERDICTS_BITS 12

struct verdict {
	struct function_names names;
	bool passes;
};

struct function_copies debuginfo_matching(struct debuginfo *debuginfo, const struct name_test *test)
{
	SCRATCH(scratch, debuginfo->arena);
	struct verdict *verdicts =
		arena_alloc(scratch, (size_t)1 << REMEMBERED_VERDICTS_BITS, sizeof(*verdicts));
	bool *may_define = every_unit(scratch, debuginfo);
	struct function_copies copies = {};

	if (test->scope && *test->scope && !debuginfo->is_plain) {
		store_index(debuginfo);
		ask_stored_index(debuginfo, &(struct function_query){ .scope = test->scope },
				 may_define);
	}
	index_units(debuginfo, may_define);
	vec_each(unit, &debuginfo->units) {
		if (!may_define[unit - debuginfo->units.at] ||
		    (test->enough && copies.count >= test->enough))
			continue;
		report_progress(debuginfo->binary->context, MATCHING, unit - debuginfo->units.at,
				debuginfo->units.count);
		vec_each(function, &unit->functions) {
			struct function_names names = { function->name, function->linkage_name,
							function->origin };
			struct verdict *verdict = &verdicts[spread((uintptr_t)names.origin) >>
							    (64 - REMEMBERED_VERDICTS_BITS)];

			if (!function->has_code || !function->name)
				continue;
			if (memcmp(&verdict->names, &names, sizeof(names)) != 0)
				*verdict =
					(struct verdict){ names, test->passes(&names, test->data) };
			if (verdict->passes)
				add_copy(debuginfo, unit, function, &copies);
		}
	}
	report_progress(debuginfo->binary->context, MATCHING, 0, 0);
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
