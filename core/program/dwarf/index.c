// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds functions by name and by address, reading as few units as it can. */
#include "base/parallel.h"
#include "program/dwarf/internal.h"
#include "program/dwarf/naming.h"
#include "program/elf/names.h"

/* Sieving is a pass over all the DWARF; after this many, reading it all once is cheaper. */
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

struct sifting {
	struct debuginfo *debuginfo;
	struct sieve sieve;
};

static void skim_if_passed(struct arena *own, size_t index, void *data)
{
	const struct sifting *sifting = data;
	const struct debuginfo *debuginfo = sifting->debuginfo;
	struct unit *unit = &debuginfo->units.at[index];

	if (unit->is_indexed || !sieve_passes_function(own, &sifting->sieve, unit))
		return;
	unit->is_indexed =
		!debuginfo->is_plain && skim_unit(own, debuginfo, unit, &unit->functions);
	unit->needs_walk = !unit->is_indexed;
}

/* Indexes the units that pass. Only the skimming is shared out, since libdw is not thread-safe. */
static void index_units(struct debuginfo *debuginfo, struct sieve sieve)
{
	run_pieces(debuginfo->arena, threads_for(debuginfo->main.info.size), debuginfo->units.count,
		   skim_if_passed, &(struct sifting){ debuginfo, sieve });
	vec_each(unit, &debuginfo->units)
		if (unit->needs_walk)
			index_unit(debuginfo, unit);
}

static struct function_die *function_in(struct unit *unit, const void *die)
{
	size_t index = vec_partition(each, &unit->functions, (uintptr_t)each->die < (uintptr_t)die);

	return index < unit->functions.count && unit->functions.at[index].die == die
		       ? &unit->functions.at[index]
		       : NULL;
}

static void link_names(struct debuginfo *debuginfo, struct unit *unit,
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
	link_names(debuginfo, unit, origin, depth + 1);
	function->name = function->name ?: origin->name;
	function->linkage_name = function->linkage_name ?: origin->linkage_name;
	function->origin = origin->origin;
	function->is_nested |= origin->is_nested;
}

static struct function_dies *named_functions(struct debuginfo *debuginfo, struct unit *unit)
{
	index_unit(debuginfo, unit);
	vec_each(function, &unit->functions)
		if (!function->is_linked)
			link_names(debuginfo, unit, function, 0);
	return &unit->functions;
}

static bool is_called(const struct function_die *function, const char *identifier, size_t length)
{
	const char *name = function->name;

	if (name && *name == *identifier && !strncmp(name, identifier, length) &&
	    identifier_length(name) == length)
		return true;
	return function->linkage_name && equal(function->linkage_name, identifier);
}

static void enter(struct debuginfo *debuginfo, const char *key, struct function_ref ref)
{
	void **place = map_place(debuginfo->arena, &debuginfo->by_identifier, key);

	if (!*place)
		*place = arena_alloc(debuginfo->arena, 1, sizeof(struct function_refs));
	vec_push(debuginfo->arena, (struct function_refs *)*place, ref);
}

static void build_table(struct debuginfo *debuginfo)
{
	debuginfo->has_table = true;
	index_units(debuginfo, (struct sieve){});
	vec_each(unit, &debuginfo->units) {
		const struct function_dies *functions = named_functions(debuginfo, unit);

		vec_each(function, functions) {
			struct function_ref ref = { unit, function };
			const char *key = function->name ?: "";

			if (function->is_declaration)
				continue;
			if (key[identifier_length(key)])
				key = text_slice(debuginfo->arena, key, identifier_length(key));
			enter(debuginfo, key, ref);
			if (function->linkage_name && !equal(function->linkage_name, key))
				enter(debuginfo, function->linkage_name, ref);
		}
	}
}

static struct function_refs sift(struct debuginfo *debuginfo, const char *identifier)
{
	size_t length = strlen(identifier);
	struct function_refs found = {};

	index_units(debuginfo, sieve_for_function(debuginfo, identifier));

	vec_each(unit, &debuginfo->units) {
		const struct function_dies *functions;

		if (!unit->is_indexed)
			continue;
		functions = named_functions(debuginfo, unit);
		vec_each(function, functions)
			if (!function->is_declaration && is_called(function, identifier, length))
				vec_push(debuginfo->arena, &found,
					 (struct function_ref){ unit, function });
	}
	return found;
}

static void add_match_for_copy(struct debuginfo *debuginfo, struct unit *unit,
			       struct function_die *function, struct function_copies *copies)
{
	const struct function_copy *copy = copy_of_die(debuginfo, unit, function);

	if (copy)
		vec_push(debuginfo->arena, copies, copy);
}

/* NULL if there are none, or if that is not known yet. */
static const struct function_refs *known_as(const struct debuginfo *debuginfo,
					    const char *identifier)
{
	return map_get(debuginfo->has_table ? &debuginfo->by_identifier : &debuginfo->sifted,
		       identifier);
}

static void learn_of(struct debuginfo *debuginfo, const char *identifier)
{
	struct function_refs found;

	if (debuginfo->has_table || known_as(debuginfo, identifier))
		return;
	if (debuginfo->sifted.count == QUERIES_BEFORE_TABLE)
		return build_table(debuginfo);
	found = sift(debuginfo, identifier);
	*map_place(debuginfo->arena, &debuginfo->sifted, text_copy(debuginfo->arena, identifier)) =
		arena_copy(debuginfo->arena, &found, sizeof(found));
}

struct function_copies debuginfo_named(struct debuginfo *debuginfo, const char *identifier)
{
	const struct function_refs *found;
	struct function_copies copies = {};

	learn_of(debuginfo, identifier);
	found = known_as(debuginfo, identifier) ?: &(struct function_refs){};
	vec_each(ref, found)
		add_match_for_copy(debuginfo, ref->unit, ref->function, &copies);
	return copies;
}

bool debuginfo_defines(const struct debuginfo *debuginfo, const char *identifier)
{
	return known_as(debuginfo, identifier) && known_as(debuginfo, identifier)->count;
}

struct strings debuginfo_without_code(struct debuginfo *debuginfo, const char *identifier)
{
	struct function_copies copies = debuginfo_named(debuginfo, identifier);
	const struct function_refs *found =
		known_as(debuginfo, identifier) ?: &(struct function_refs){};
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
		const struct function_dies *functions = named_functions(debuginfo, unit);

		vec_each(function, functions)
			if (function->has_code && function->name &&
			    test(function->name, function->linkage_name, data))
				add_match_for_copy(debuginfo, unit, function, &copies);
	}
	return copies;
}

static int by_start(const void *a, const void *b)
{
	const struct function_span *left = a, *right = b;

	return COMPARE(left->range.start, right->range.start)
		       ?: COMPARE(right->function, left->function);
}

static void collect_spans(struct debuginfo *debuginfo, struct unit *unit)
{
	SCRATCH(scratch, debuginfo->arena);
	const struct function_dies *functions = named_functions(debuginfo, unit);

	unit->has_spans = true;
	vec_each(function, functions) {
		struct ranges ranges = {};
		Dwarf_Die die;

		if (function->has_code && !function->is_inlined &&
		    die_at(debuginfo, function->die, &die))
			ranges = die_ranges(scratch, &die);
		vec_each(range, &ranges)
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
	size_t own = function->source - unit->functions.at;
	struct function_copies copies = {};

	for (size_t i = own + 1; i < unit->functions.count && unit->functions.at[i].parent > own;
	     i++) {
		const struct function_copy *inner =
			copy_of_die(function->debuginfo, unit, &unit->functions.at[i]);

		if (inner && outermost_copy(inner) == function)
			vec_push(function->debuginfo->arena, &copies, inner);
	}
	return copies;
}
