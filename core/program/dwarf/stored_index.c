// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An index in the disk cache, which says in which units a function of some name is defined.
 *
 * The sieve does well with a rare name. But a large C++ program has a "read" or a "size" in most of
 * its units, and a file from clang or dwz cannot be sieved at all. This keeps what a skim of all
 * the units has shown. It is an array of entries, each of two numbers:
 *
 *	the number of units    a hash of the identity of dwz's file
 *	for each unit:
 *	  how many follow      1 if the unit has to be read whatever the name
 *	  hash of "read"       the offset of "_ZN5Store4readEv" in .debug_str
 *	  ...
 *
 * The offset lets a query for Store::read or Store::* pass over the units that define only
 * functions of other scopes. As with the sieve, a match by accident costs only time: the unit is
 * skimmed and the names are compared.
 */
#include "base/parallel.h"
#include "program/dwarf/expansion.h"
#include "program/dwarf/internal.h"
#include "program/elf/names.h"

#define PART "functions"
/* In place of an offset: its scopes are the DIEs around it; or they may be anything. */
#define SCOPED_BY_DIES UINT32_MAX
#define UNKNOWN_SCOPES (UINT32_MAX - 1)
#define RECENT_BITS 13

struct entry {
	uint32_t key, value;
};

struct entries VEC(struct entry);

struct index_builder {
	struct debuginfo *debuginfo;
	struct arena *arena;
	struct entries *by_unit;
	bool *is_left; /* the units whose entries are yet to be made */
};

static bool is_mangled_as_cxx(const char *name)
{
	return name[0] == '_' && name[1] == 'Z';
}

static struct entry entry_for(const char *name, size_t length, uint32_t offset)
{
	return (struct entry){ stable_hash_of_bytes(name, length), offset };
}

static uint32_t scopes_of(const struct function_die *function, struct bytes strings)
{
	uintptr_t offset = (uintptr_t)function->linkage_name - (uintptr_t)strings.at;

	if (!function->linkage_name)
		return memchr(function->name, ':', identifier_length(function->name))
			       ? UNKNOWN_SCOPES
			       : SCOPED_BY_DIES;
	return is_mangled_as_cxx(function->linkage_name) &&
			       offset < MINIMUM(strings.size, UNKNOWN_SCOPES)
		       ? offset
		       : UNKNOWN_SCOPES;
}

static void add_entries(struct arena *arena, struct entries *entries, struct bytes strings,
			const struct function_die *function)
{
	const char *name = function->name, *linkage = function->linkage_name;

	if (name)
		vec_push(arena, entries,
			 entry_for(name, identifier_length(name), scopes_of(function, strings)));
	if (linkage && !is_mangled_as_cxx(linkage))
		vec_push(arena, entries, entry_for(linkage, strlen(linkage), UNKNOWN_SCOPES));
}

/* It drops most repeats, and those that remain do no harm. */
static struct entries entries_of(struct arena *arena, const struct unit *unit, struct bytes strings)
{
	struct entries entries = {};
	const struct function_die *recent[1 << RECENT_BITS];
	unsigned int bits = 1;

	while (bits < RECENT_BITS && (size_t)1 << bits < unit->functions.count)
		bits++;
	memset(recent, 0, sizeof(void *) << bits);
	vec_each(function, &unit->functions) {
		const struct function_die **before =
			&recent[spread((uintptr_t)function->origin - (uintptr_t)unit->bytes.at) >>
				(64 - bits)];

		if (function->is_declaration || (*before && (*before)->name == function->name &&
						 (*before)->linkage_name == function->linkage_name))
			continue;
		*before = function;
		add_entries(arena, &entries, strings, function);
	}
	return entries;
}

/* Runs in any thread. Keeping every unit's functions would take more memory than their DWARF. */
static void list_unit(struct arena *thread_arena, size_t index, void *data)
{
	const struct index_builder *builder = data;
	struct debuginfo *debuginfo = builder->debuginfo;
	struct unit unit = debuginfo->units.at[index];
	SCRATCH(scratch, thread_arena);

	if (!builder->is_left[index])
		return;
	if (thread_arena == builder->arena)
		report_reading(debuginfo, index);
	if (!unit.is_indexed)
		try_indexing_alone(scratch, debuginfo, &unit);
	builder->is_left[index] = !unit.is_linked;
	if (unit.is_linked)
		builder->by_unit[index] = entries_of(thread_arena, &unit, debuginfo->main.str);
}

static void list_units(struct index_builder *builder)
{
	run_pieces(builder->arena, threads_for(builder->debuginfo->main.info.size),
		   builder->debuginfo->units.count, list_unit, builder);
}

static struct entry heading_of(const struct debuginfo *debuginfo)
{
	const struct binary *common = debuginfo->common.file;

	return (struct entry){
		debuginfo->units.count,
		common ? stable_hash(file_identity(debuginfo->arena, &common->status)) : 0
	};
}

static bool has_stored_index(struct debuginfo *debuginfo)
{
	struct bytes *index = &debuginfo->stored_index;
	struct entry heading;

	if (debuginfo->has_sought_stored_index || !debuginfo->main.cache)
		return index->size;
	debuginfo->has_sought_stored_index = true;
	heading = heading_of(debuginfo);
	*index = disk_cache_read(debuginfo->main.cache, debuginfo->arena, PART);
	if (index->size < sizeof(heading) || memcmp(index->at, &heading, sizeof(heading)) != 0)
		*index = (struct bytes){};
	return index->size;
}

/* A unit that libdw has walked may be in a .dwo file, which can change by itself. */
void store_index(struct debuginfo *debuginfo)
{
	SCRATCH(scratch, debuginfo->arena);
	struct index_builder builder = { .debuginfo = debuginfo, .arena = scratch };
	const struct disk_cache *cache = debuginfo->main.cache;
	struct entries all = {};
	size_t size;

	if (debuginfo->is_plain || debuginfo->damage || has_stored_index(debuginfo))
		return;
	builder.by_unit = arena_alloc(scratch, debuginfo->units.count, sizeof(*builder.by_unit));
	builder.is_left = every_unit(scratch, debuginfo);
	list_units(&builder);
	index_units(debuginfo, builder.is_left);
	list_units(&builder);
	release_passed_pages(&debuginfo->main, debuginfo->main.str);
	if (debuginfo->damage)
		return;
	vec_push(scratch, &all, heading_of(debuginfo));
	for (size_t i = 0; i < debuginfo->units.count; i++) {
		const struct entries *entries = &builder.by_unit[i];

		vec_push(scratch, &all,
			 (struct entry){ entries->count, debuginfo->units.at[i].needs_walk });
		vec_each(entry, entries)
			vec_push(scratch, &all, *entry);
	}
	size = all.count * sizeof(*all.at);
	debuginfo->stored_index =
		(struct bytes){ arena_copy(debuginfo->arena, all.at, size), size };
	if (cache && disk_cache_make_room(cache, size))
		disk_cache_write(cache, PART, debuginfo->stored_index);
}

struct index_search {
	struct debuginfo *debuginfo;
	const struct function_query *query;
	uint32_t key;
	const struct entry **unit_entries; /* each unit's first, which has their number */
	struct sieve scope_sieve;
	bool *may_define;
};

/* Runs in any thread. */
static void search_unit(UNUSED struct arena *thread_arena, size_t index, void *data)
{
	const struct index_search *search = data;
	const struct function_query *query = search->query;
	const struct unit *unit = &search->debuginfo->units.at[index];
	const struct entry *first = search->unit_entries[index];
	bool depends_on_dies = false;

	if (!first || first->value)
		return;
	for (const struct entry *entry = first + 1; entry <= first + first->key; entry++) {
		if (query->identifier && entry->key != search->key)
			continue;
		if (entry->value == SCOPED_BY_DIES)
			depends_on_dies = true;
		else if (!*query->scope || entry->value == UNKNOWN_SCOPES ||
			 strstr(string_at(search->debuginfo->main.str, entry->value)
					?: query->scope,
				query->scope))
			return;
	}
	search->may_define[index] = depends_on_dies && (unit->refers_outside ||
							unit_passes(&search->scope_sieve, unit));
}

/* Mangled names would double the index, and the sieve finds those quickly. */
bool ask_stored_index(struct debuginfo *debuginfo, const struct function_query *query,
		      bool *may_define)
{
	const char *identifier = query->identifier ?: "";
	struct index_search search = { .debuginfo = debuginfo,
				       .query = query,
				       .key = entry_for(identifier, strlen(identifier), 0).key };
	SCRATCH(scratch, debuginfo->arena);
	const struct entry *at, *end;

	if (is_mangled_as_cxx(identifier) || !has_stored_index(debuginfo))
		return false;
	search.may_define = may_define;
	search.unit_entries = arena_alloc(scratch, debuginfo->units.count, sizeof(void *));
	at = (const struct entry *)debuginfo->stored_index.at;
	end = at + debuginfo->stored_index.size / sizeof(*at);
	at++;
	for (size_t i = 0; i < debuginfo->units.count && at < end && at->key < end - at; i++) {
		search.unit_entries[i] = at;
		at += 1 + at->key;
	}
	/* Nearly every unit has some function without a linkage name, but few have a given one. */
	if (!query->identifier)
		search.scope_sieve = sieve_for_name(debuginfo, query->scope);
	run_pieces(scratch, threads_for(debuginfo->stored_index.size), debuginfo->units.count,
		   search_unit, &search);
	return true;
}
