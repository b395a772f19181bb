// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Indexing a kernel's 150,000 symbols costs more than a few passes over them, and most commands
 * look up only a name or two. So the first lookups of each kind scan the table, and an index is
 * built only if more follow: hash chains for names, a sorted array for addresses.
 */
#include "program/elf/symbols.h"

#include "base/sort.h"

#define LOOKUPS_BEFORE_INDEX 6

static size_t stem_bucket(const struct symbols *symbols, const char *name)
{
	uint32_t hash = 0;

	for (; *name && *name != '.'; name++)
		hash = hash * 33 + (unsigned char)*name;
	return (uint64_t)(hash * 0x9e3779b1U) * symbols->all.count >> 32;
}

static void index_stems(struct symbols *symbols)
{
	symbols->first_of_stem = arena_alloc(symbols->arena, symbols->all.count, sizeof(uint32_t));
	symbols->next_of_stem = arena_alloc(symbols->arena, symbols->all.count, sizeof(uint32_t));
	for (size_t i = symbols->all.count; i--;) {
		uint32_t *first =
			&symbols->first_of_stem[stem_bucket(symbols, symbols->all.at[i].name)];

		symbols->next_of_stem[i] = *first;
		*first = i + 1;
	}
}

static bool has_stem(const struct symbol *symbol, const char *stem, size_t length)
{
	return (!length || *symbol->name == *stem) && !strncmp(symbol->name, stem, length) &&
	       (!symbol->name[length] || symbol->name[length] == '.');
}

struct symbol_refs symbols_with_stem(struct symbols *symbols, const char *name)
{
	size_t length = strcspn(name, ".");
	struct symbol_refs found = {};

	if (++symbols->stem_lookups <= LOOKUPS_BEFORE_INDEX || !symbols->all.count) {
		vec_each(symbol, &symbols->all)
			if (has_stem(symbol, name, length))
				vec_push(symbols->arena, &found, symbol);
		return found;
	}
	if (!symbols->first_of_stem)
		index_stems(symbols);
	for (uint32_t next = symbols->first_of_stem[stem_bucket(symbols, name)]; next;
	     next = symbols->next_of_stem[next - 1])
		if (has_stem(&symbols->all.at[next - 1], name, length))
			vec_push(symbols->arena, &found, &symbols->all.at[next - 1]);
	return found;
}

const struct symbol *symbols_find(struct symbols *symbols, const char *name)
{
	struct symbol_refs found = symbols_with_stem(symbols, name);
	const struct symbol *best = NULL;

	vec_each(each, &found)
		if (equal((*each)->name, name) && (!best || (best->is_local && !(*each)->is_local)))
			best = *each;
	return best;
}

static void index_addresses(struct symbols *symbols)
{
	SCRATCH(scratch, symbols->arena);
	struct keyed_items code = {};

	vec_each(symbol, &symbols->all)
		if (symbol_is_code(symbol))
			vec_push(scratch, &code, (struct keyed_item){ symbol->address, symbol });
	sort_by_key(scratch, &code);
	vec_reserve(symbols->arena, &symbols->by_address, code.count);
	vec_each(each, &code)
		symbols->by_address.at[symbols->by_address.count++] = each->item;
}

static bool is_wanted(const struct symbol *symbol, bool code)
{
	return code ? symbol_is_code(symbol) : symbol->kind == SYMBOL_DATA;
}

static void keep_if_highest(struct symbols *symbols, struct symbol_refs *found,
			    const struct symbol *symbol)
{
	if (found->count && symbol->address > found->at[0]->address)
		found->count = 0;
	if (!found->count || symbol->address == found->at[0]->address)
		vec_push(symbols->arena, found, symbol);
}

struct symbol_refs symbols_starting_before(struct symbols *symbols, vaddr_t address, bool code)
{
	struct symbol_refs *sorted = &symbols->by_address, found = {};
	size_t end;

	if (!code || ++symbols->address_lookups <= LOOKUPS_BEFORE_INDEX) {
		vec_each(symbol, &symbols->all)
			if (symbol->address <= address && is_wanted(symbol, code) &&
			    (!found.count || symbol->address >= found.at[0]->address))
				keep_if_highest(symbols, &found, symbol);
		return found;
	}
	if (!sorted->at)
		index_addresses(symbols);
	end = vec_partition(each, sorted, (*each)->address <= address);
	while (found.count < end &&
	       sorted->at[end - found.count - 1]->address == sorted->at[end - 1]->address)
		found.count++;
	found.at = end ? sorted->at + end - found.count : NULL;
	return found;
}

/*
 * The aim is the name that a programmer would call, such as malloc rather than __libc_malloc. In
 * order: fewer leading underscores, global, not an old version, not weak, shorter.
 */
bool symbol_is_preferred(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));

	order = order ?: COMPARE(a->is_local, b->is_local);
	order = order
			?: COMPARE(a->version && !a->is_default_version,
				   b->version && !b->is_default_version);
	order = order ?: COMPARE(a->is_weak, b->is_weak);
	order = order ?: COMPARE(strlen(a->name), strlen(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

const struct symbol *symbols_function_at(struct symbols *symbols, vaddr_t address)
{
	struct symbol_refs found = symbols_starting_before(symbols, address, true);
	const struct symbol *best = NULL;

	vec_each(each, &found) {
		bool covers = address - (*each)->address < MAXIMUM((*each)->size, 1);

		if (covers && (!best || symbol_is_preferred(*each, best)))
			best = *each;
	}
	return best;
}
