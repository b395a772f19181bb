// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lookups in the table. Sorting a kernel's 150,000 symbols costs more than a few passes over them.
 */
#include "elf/symbols.h"

#define LOOKUPS_BEFORE_INDEX 24

static uint64_t stem_key(const char *name)
{
	uint64_t key = 0;

	for (; *name && *name != '.'; name++)
		key = key * 1099511628211 + (unsigned char)*name;
	return key;
}

static void index_stems(struct symbols *symbols)
{
	vec_each(symbol, &symbols->all) {
		void **place =
			map_place_number(symbols->arena, &symbols->by_stem, stem_key(symbol->name));

		if (!*place)
			*place = arena_alloc(symbols->arena, 1, sizeof(struct symbol_refs));
		vec_push(symbols->arena, (struct symbol_refs *)*place, symbol);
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
	const struct symbol_refs *bucket;

	if (++symbols->stem_lookups <= LOOKUPS_BEFORE_INDEX) {
		vec_each(symbol, &symbols->all)
			if (has_stem(symbol, name, length))
				vec_push(symbols->arena, &found, symbol);
		return found;
	}
	if (!symbols->by_stem.count)
		index_stems(symbols);
	bucket = map_get_number(&symbols->by_stem, stem_key(name)) ?: &found;
	if (!vec_find(each, bucket, !has_stem(*each, name, length)))
		return *bucket;
	vec_each(each, bucket)
		if (has_stem(*each, name, length))
			vec_push(symbols->arena, &found, *each);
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

static int by_address(const void *a, const void *b)
{
	const struct symbol *left = *(const struct symbol *const *)a;
	const struct symbol *right = *(const struct symbol *const *)b;

	return COMPARE(left->address, right->address) ?: COMPARE(left, right);
}

static bool is_wanted(const struct symbol *symbol, bool code)
{
	return code ? symbol_is_code(symbol) : symbol->kind == SYMBOL_DATA;
}

static void keep_if_latest(struct symbols *symbols, struct symbol_refs *found,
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
				keep_if_latest(symbols, &found, symbol);
		return found;
	}
	if (!sorted->count) {
		vec_each(symbol, &symbols->all)
			if (symbol_is_code(symbol))
				vec_push(symbols->arena, sorted, symbol);
		vec_sort(sorted, by_address);
	}
	end = vec_partition(each, sorted, (*each)->address <= address);
	while (found.count < end &&
	       sorted->at[end - found.count - 1]->address == sorted->at[end - 1]->address)
		found.count++;
	found.at = end ? sorted->at + end - found.count : NULL;
	return found;
}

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
