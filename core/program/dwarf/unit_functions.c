// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Indexes units: lists their functions, each with its names.
 *
 * It is not enough to look for DIEs that have a name, since those with the code often have none:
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
 */
#include "base/parallel.h"
#include "program/dwarf/expansion.h"
#include "program/dwarf/internal.h"

void report_reading(const struct debuginfo *debuginfo, size_t units_read)
{
	report_progress(debuginfo->binary->context, READING_DWARF, units_read,
			debuginfo->units.count);
}

static bool is_in_unit(const struct unit *unit, const void *die)
{
	return (uintptr_t)die - (uintptr_t)unit->bytes.at < unit->bytes.size;
}

static void index_unit(struct debuginfo *debuginfo, struct unit *unit)
{
	if (unit->is_indexed)
		return;
	unit->is_indexed = true;
	unit->needs_walk = unit->needs_walk || debuginfo->is_plain ||
			   !skim_unit(debuginfo->arena, debuginfo, unit, &unit->functions);
	if (unit->needs_walk)
		walk_unit(debuginfo, unit, &unit->functions);
}

#define SIGNPOSTS 2048

/*
 * Narrows the search for a DIE among a unit's functions, which would otherwise miss the cache at
 * most of its steps. The unit is cut into equal stretches, and first[N] starts the Nth.
 */
struct signposts {
	const struct unit *unit;
	unsigned int shift;
	uint32_t first[SIGNPOSTS + 1];
};

static void set_signposts(struct signposts *posts, const struct unit *unit)
{
	const struct function_dies *functions = &unit->functions;
	size_t next = 0;

	/* The DIEs of a split unit are elsewhere. */
	posts->unit = unit->needs_walk ? NULL : unit;
	for (posts->shift = 10; unit->bytes.size >> posts->shift >= SIGNPOSTS;)
		posts->shift++;
	for (size_t i = 0; posts->unit && i <= (unit->bytes.size >> posts->shift) + 1; i++) {
		while (next < functions->count &&
		       (size_t)((const uint8_t *)functions->at[next].die - unit->bytes.at) <
			       i << posts->shift)
			next++;
		posts->first[i] = next;
	}
}

/* The entry for that DIE in an indexed unit, or NULL. */
static struct function_die *function_in(struct unit *unit, const struct signposts *posts,
					const void *die)
{
	struct function_dies near = unit->functions;
	size_t index;

	if (posts->unit == unit && near.count && is_in_unit(unit, die)) {
		const uint32_t *first =
			&posts->first[((const uint8_t *)die - unit->bytes.at) >> posts->shift];

		near = (struct function_dies){ .at = near.at + first[0],
					       .count = first[1] - first[0] };
	}
	index = vec_partition(each, &near, (uintptr_t)each->die < (uintptr_t)die);
	return index < near.count && near.at[index].die == die ? &near.at[index] : NULL;
}

/*
 * Gives @function the names of its origin where it has none, and changes function->origin from the
 * next DIE of the chain to the last. A function without an origin becomes its own.
 */
static void inherit_from_origin(struct debuginfo *debuginfo, struct unit *unit,
				const struct signposts *posts, struct function_die *function,
				unsigned int depth)
{
	struct function_die *origin;

	if (function->is_linked)
		return;
	function->is_linked = true;
	origin = function->origin ? function_in(unit, posts, function->origin) : NULL;
	if (!origin && function->origin && !is_in_unit(unit, function->origin) &&
	    (unit = unit_holding(debuginfo, function->origin))) {
		index_unit(debuginfo, unit);
		origin = function_in(unit, posts, function->origin);
	}
	function->origin = function->die;
	function->is_nested = function->parent && !function->is_inlined;
	if (!origin || depth > LONGEST_CHAIN)
		return;
	inherit_from_origin(debuginfo, unit, posts, origin, depth + 1);
	function->name = function->name ?: origin->name;
	function->linkage_name = function->linkage_name ?: origin->linkage_name;
	function->origin = origin->origin;
	function->is_nested |= origin->is_nested;
}

struct function_dies *functions_with_names(struct debuginfo *debuginfo, struct unit *unit)
{
	struct signposts posts;

	if (unit->is_linked)
		return &unit->functions;
	index_unit(debuginfo, unit);
	set_signposts(&posts, unit);
	vec_each(function, &unit->functions)
		inherit_from_origin(debuginfo, unit, &posts, function, 0);
	unit->is_linked = true;
	return &unit->functions;
}

static bool has_origins_elsewhere(const struct unit *unit)
{
	return vec_find(function, &unit->functions,
			function->origin && !is_in_unit(unit, function->origin));
}

void try_indexing_alone(struct arena *arena, struct debuginfo *debuginfo, struct unit *unit)
{
	unit->is_indexed =
		!debuginfo->is_plain && skim_unit(arena, debuginfo, unit, &unit->functions);
	unit->needs_walk = !unit->is_indexed;
	if (unit->is_indexed && !has_origins_elsewhere(unit))
		functions_with_names(debuginfo, unit);
	release_passed_pages(unit->image, unit->bytes);
}

struct indexing {
	struct debuginfo *debuginfo;
	const bool *is_wanted;
};

/* Runs in any thread. */
static void index_if_wanted(struct arena *thread_arena, size_t index, void *data)
{
	const struct indexing *indexing = data;
	struct debuginfo *debuginfo = indexing->debuginfo;

	if (!indexing->is_wanted[index] || debuginfo->units.at[index].is_indexed)
		return;
	if (thread_arena == debuginfo->arena)
		report_reading(debuginfo, index);
	try_indexing_alone(thread_arena, debuginfo, &debuginfo->units.at[index]);
}

bool *every_unit(struct arena *arena, const struct debuginfo *debuginfo)
{
	return memset(arena_alloc(arena, debuginfo->units.count, sizeof(bool)), true,
		      debuginfo->units.count);
}

size_t bytes_to_skim(const struct debuginfo *debuginfo, const bool *is_wanted)
{
	size_t bytes = 0;

	for (size_t i = 0; i < debuginfo->units.count; i++)
		if (is_wanted[i] && !debuginfo->units.at[i].is_indexed)
			bytes += debuginfo->units.at[i].bytes.size;
	return bytes;
}

/* Only skimming is done in threads, as libdw is not thread-safe. */
void index_units(struct debuginfo *debuginfo, const bool *is_wanted)
{
	run_pieces(debuginfo->arena, threads_for(bytes_to_skim(debuginfo, is_wanted)),
		   debuginfo->units.count, index_if_wanted,
		   &(struct indexing){ debuginfo, is_wanted });
	for (size_t i = 0; i < debuginfo->units.count; i++) {
		if (!is_wanted[i] || debuginfo->units.at[i].is_linked)
			continue;
		report_reading(debuginfo, i);
		functions_with_names(debuginfo, &debuginfo->units.at[i]);
	}
	report_progress(debuginfo->binary->context, READING_DWARF, 0, 0);
}
