// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Picks the units worth reading by searching their bytes for a name.
 *
 * A unit that mentions a name holds either the name itself or its offset in a string table, where
 * it may be the tail of a longer string. That fails when strings are indexed or shared through
 * dwz, so then everything passes; and when a DIE takes its name from another unit, as under LTO,
 * so such units always pass.
 */
#include "dwarf/internal.h"

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(16)));

#define STRIDE (4 * sizeof(lanes))

static inline lanes pairs_at(const uint8_t *at, size_t gap, uint8_t first, uint8_t second)
{
	return (lanes)((*(const lanes *)at == first) & (*(const lanes *)(at + gap) == second));
}

/* Over vmlinux's 170 MB, memmem() takes four times as long with needles this short. */
static const uint8_t *find_bytes(struct bytes haystack, struct bytes needle)
{
	size_t gap = MINIMUM(needle.size - 1, needle.size > 4 ? needle.size - 2 : 1), at = 0;
	uint8_t first = needle.at[0], second = needle.at[gap];

	for (; at + STRIDE + needle.size <= haystack.size; at += STRIDE) {
		const uint8_t *start = haystack.at + at;
		halves any = (halves)(pairs_at(start, gap, first, second) |
				      pairs_at(start + 16, gap, first, second) |
				      pairs_at(start + 32, gap, first, second) |
				      pairs_at(start + 48, gap, first, second));

		for (size_t i = 0; (any[0] | any[1]) && i < STRIDE; i++)
			if (start[i] == first && start[i + gap] == second &&
			    !memcmp(start + i, needle.at, needle.size))
				return start + i;
	}
	return at < haystack.size
		       ? memmem(haystack.at + at, haystack.size - at, needle.at, needle.size)
		       : NULL;
}

bool sieve_passes(const struct sieve *sieve, struct bytes bytes)
{
	for (size_t i = 0; i < sieve->count; i++)
		if (find_bytes(bytes, sieve->needles[i]))
			return true;
	return !sieve->count;
}

static bool add_offset(struct debuginfo *debuginfo, struct sieve *sieve, uint64_t offset)
{
	uint8_t *needle = arena_alloc(debuginfo->arena, 1, 4);

	/* The low half is there in 64-bit DWARF too. */
	for (size_t i = 0; i < 4; i++)
		needle[debuginfo->binary->machine.big_endian ? 3 - i : i] = offset >> 8 * i;
	if (sieve->count == MOST_NEEDLES)
		return false;
	sieve->needles[sieve->count++] = (struct bytes){ needle, 4 };
	return true;
}

/* A file name may follow its folders within the string, so each of those starts counts too. */
static bool add_offsets(struct debuginfo *debuginfo, struct sieve *sieve, struct bytes table,
			bool is_file)
{
	struct bytes rest = table, name = sieve->needles[0];

	for (const uint8_t *found; (found = find_bytes(rest, name));) {
		uint8_t next = found[name.size];

		rest = (struct bytes){ found + 1, table.at + table.size - found - 1 };
		if (next && (is_file || (next != '<' && next != '[')))
			continue;
		if (!add_offset(debuginfo, sieve, found - table.at))
			return false;
		if (is_file && found > table.at && found[-1] == '/')
			while (found > table.at && found[-1] && --found)
				if ((found == table.at || !found[-1] || found[-1] == '/' ||
				     *found == '/') &&
				    !add_offset(debuginfo, sieve, found - table.at))
					return false;
	}
	return true;
}

static struct sieve sieve_for(struct debuginfo *debuginfo, const char *name, bool is_file)
{
	struct sieve sieve = { { { (const uint8_t *)name, strlen(name) } }, 1 };

	if (debuginfo->is_plain || !*name ||
	    !add_offsets(debuginfo, &sieve, debuginfo->main.str, is_file) ||
	    !add_offsets(debuginfo, &sieve, debuginfo->main.line_str, is_file))
		sieve.count = 0;
	return sieve;
}

static int by_abbrev_offset(const void *a, const void *b)
{
	return COMPARE((*(struct unit *const *)a)->abbrev_offset,
		       (*(struct unit *const *)b)->abbrev_offset);
}

static void find_outside_references(struct debuginfo *debuginfo)
{
	static const uint8_t origin[] = { DW_AT_abstract_origin, DW_FORM_ref_addr };
	static const uint8_t specification[] = { DW_AT_specification, DW_FORM_ref_addr };
	const struct sieve forms = { { { origin, 2 }, { specification, 2 } }, 2 };
	struct bytes abbrev = debuginfo->main.abbrev;
	struct VEC(struct unit *) sorted = {};
	uint64_t start = abbrev.size;
	bool refers_outside = true;

	debuginfo->knows_references = true;
	vec_each(unit, &debuginfo->units)
		vec_push(debuginfo->arena, &sorted, unit);
	vec_sort(&sorted, by_abbrev_offset);
	for (size_t i = sorted.count; i--;) {
		uint64_t end = start;

		start = MINIMUM(sorted.at[i]->abbrev_offset, abbrev.size);
		if (start < end)
			refers_outside = sieve_passes(
				&forms, (struct bytes){ abbrev.at + start, end - start });
		sorted.at[i]->refers_outside = refers_outside;
	}
}

struct sieve sieve_for_function(struct debuginfo *debuginfo, const char *identifier)
{
	if (debuginfo->main.has_indexed_forms || debuginfo->common.dwarf)
		return (struct sieve){};
	if (!debuginfo->knows_references)
		find_outside_references(debuginfo);
	return sieve_for(debuginfo, identifier, false);
}

struct sieve sieve_for_file(struct debuginfo *debuginfo, const char *file_name)
{
	return sieve_for(debuginfo, file_name, true);
}
