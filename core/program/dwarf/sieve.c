// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Picks the units worth reading by searching their bytes for a name.
 *
 * A unit that mentions a name holds either the name itself or its offset in a string table, where
 * it may be the tail of a longer string. That fails when strings are indexed or shared through
 * dwz, so then everything passes; and when a DIE takes its name from another unit, as under LTO,
 * so such units always pass.
 */
#include "program/dwarf/internal.h"

bool sieve_passes(const struct sieve *sieve, struct bytes bytes)
{
	return !sieve->is_selective || find_any(bytes, &sieve->needles, NULL, NULL);
}

static bool add_offset(struct debuginfo *debuginfo, struct sieve *sieve, uint64_t offset)
{
	uint8_t word[WORD_SIZE];

	/* The low half is there in 64-bit DWARF too. */
	write_number(word, offset, WORD_SIZE, debuginfo->binary->machine.big_endian);
	return needles_add_word(&sieve->needles, word);
}

/* A file name may follow its folders within the string, so each of those starts counts too. */
static bool add_offsets(struct debuginfo *debuginfo, struct sieve *sieve, struct bytes table,
			bool is_file)
{
	struct bytes rest = table, name = sieve->needles.text;

	for (const uint8_t *found; (found = find_bytes(rest, name));) {
		uint8_t next = found[name.size];

		rest = (struct bytes){ found + 1, table.at + table.size - found - 1 };
		/* Template arguments may follow; after operator<, gcc puts a blank before them. */
		if (next && (is_file || (next != '<' && next != '[' &&
					 (next != ' ' || found[name.size - 1] != '<'))))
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
	struct sieve sieve = { .needles.text = { (const uint8_t *)name, strlen(name) } };

	sieve.is_selective = !debuginfo->is_plain && *name &&
			     add_offsets(debuginfo, &sieve, debuginfo->main.str, is_file) &&
			     add_offsets(debuginfo, &sieve, debuginfo->main.line_str, is_file);
	return sieve;
}

static int by_abbrev_offset(const void *a, const void *b)
{
	return COMPARE((*(struct unit *const *)a)->abbrev_offset,
		       (*(struct unit *const *)b)->abbrev_offset);
}

static bool has_outside_references(struct bytes abbreviations)
{
	static const uint8_t origin[] = { DW_AT_abstract_origin, DW_FORM_ref_addr };
	static const uint8_t specification[] = { DW_AT_specification, DW_FORM_ref_addr };

	return find_bytes(abbreviations, (struct bytes){ origin, 2 }) ||
	       find_bytes(abbreviations, (struct bytes){ specification, 2 });
}

static void find_outside_references(struct debuginfo *debuginfo)
{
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
			refers_outside = has_outside_references(
				(struct bytes){ abbrev.at + start, end - start });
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
