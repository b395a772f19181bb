// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The sieve: finds the units that may mention a name, without parsing any of them.
 *
 * Debug files seldom come with an index of names, and libdw ignores .debug_names where there is
 * one. To find a function it would have to visit every DIE, and a kernel has over 100 MB of them.
 * Yet most names occur in only a few units, and searching bytes is far faster than parsing them.
 *
 * A DIE normally holds its name in one of two ways: as the text itself (DW_FORM_string), or as the
 * offset of the text in a string table (DW_FORM_strp, DW_FORM_line_strp). Suppose that we want
 * "read", and that .debug_str has these strings:
 *
 *   0x1200  "vfs_read"
 *   0x3400  "read<int>"
 *   0x5600  "readlink"
 *
 * The first holds "read" at 0x1204. That counts, because linkers store a string that is the tail of
 * another only once. The second counts too, since a function is looked up without its template
 * arguments. The third is another name. So a little-endian unit that names the function contains at
 * least one of these three needles:
 *
 *   "read"    04 12 00 00    00 34 00 00
 *
 * The method is to search the string tables once to collect the needles, and then to search the
 * bytes of each unit for them. A unit without any is never parsed. One that passes by accident,
 * because those bytes are part of something else, only costs time: the caller parses it and
 * compares the real names. A unit that is wrongly rejected loses a function in silence, so the
 * sieve stands aside wherever the reasoning above fails:
 *
 * - With indexed strings (DW_FORM_strx, as in clang's DWARF 5 and in split DWARF), a DIE holds a
 *   small index and no offset. With dwz, the string may be in another file. In both cases every
 *   unit passes.
 * - A name with more than MOST_WORDS offsets does not fit the search, and every unit passes.
 * - Under LTO, a function's code is in one unit and its name in another, to which it refers. Such
 *   units are marked refers_outside, and sieve_units() always passes them.
 *
 * Types and global variables are looked up with the same needles. For functions, mentions.c narrows
 * the result further. For a source file, the bytes that are searched are the header of each line
 * table, which lists its files in the same two ways.
 *
 * tests/unit/oracles.c compares the results with those of a plain walk through libdw.
 */
#include "base/parallel.h"
#include "program/dwarf/expansion.h"
#include "program/dwarf/internal.h"

bool sieve_passes(const struct sieve *sieve, struct bytes bytes)
{
	return !sieve->is_selective || find_any(bytes, &sieve->needles, NULL, NULL);
}

bool unit_passes(const struct sieve *sieve, const struct unit *unit)
{
	bool passes = sieve_passes(sieve, unit->bytes);

	if (sieve->is_selective)
		release_passed_pages(unit->image, unit->bytes);
	return passes;
}

/* A search of a string table, in stretches of this size, so that threads can share it. */
#define STRETCH ((size_t)4 << 20)

struct table_search {
	const struct debuginfo *debuginfo;
	struct bytes table, name;
	bool is_file;
	struct offsets {
		uint32_t at[MOST_WORDS + 1]; /* one more than fits is enough to give up */
		size_t count;
	} * by_stretch;
};

static void add_offset(struct offsets *offsets, uint64_t offset)
{
	/* Four bytes do for 64-bit DWARF too, whose offsets contain them as their low half. */
	if (offsets->count < ARRAY_SIZE(offsets->at))
		offsets->at[offsets->count++] = offset;
}

/*
 * Runs in any thread, and finds each place in its stretch at which a reference to the name may
 * point. image_open() has checked that the table ends with a NUL.
 */
static void search_stretch(UNUSED struct arena *thread_arena, size_t index, void *data)
{
	const struct table_search *search = data;
	struct offsets *offsets = &search->by_stretch[index];
	struct bytes table = search->table, name = search->name;
	struct bytes stretch = { table.at + index * STRETCH,
				 MINIMUM(STRETCH + name.size - 1, table.size - index * STRETCH) };
	struct bytes rest = stretch;

	for (const uint8_t *found;
	     offsets->count <= MOST_WORDS && (found = find_bytes(rest, name));) {
		uint8_t next = found[name.size];

		rest = (struct bytes){ found + 1, stretch.at + stretch.size - found - 1 };
		/*
		 * The name must end here, unless it is a function's and template arguments follow:
		 * "<" in C++ and Rust, "[" in Go, or " <" as gcc writes them after operator<.
		 */
		if (next && (search->is_file || (next != '<' && next != '[' &&
						 (next != ' ' || found[name.size - 1] != '<'))))
			continue;
		add_offset(offsets, found - table.at);
		/*
		 * A line table may name util.c as "src/lib/util.c", and then refers to the start of
		 * that path. The path may itself be the tail of a longer one, so go back to the
		 * start of the string, adding the places on either side of each slash. This misses
		 * a tail that starts within a folder's name, as "lib/util.c" does in "zlib/util.c".
		 */
		if (search->is_file && found > table.at && found[-1] == '/')
			while (found > table.at && found[-1] && --found)
				if (found == table.at || !found[-1] || found[-1] == '/' ||
				    *found == '/')
					add_offset(offsets, found - table.at);
	}
	release_passed_pages(&search->debuginfo->main, stretch);
}

/* Adds a needle for each such place in the string @table. False if there are too many. */
static bool add_needles(struct debuginfo *debuginfo, struct sieve *sieve, struct bytes table,
			bool is_file)
{
	SCRATCH(scratch, debuginfo->arena);
	size_t count = (table.size + STRETCH - 1) / STRETCH;
	struct table_search search = { debuginfo, table, sieve->needles.text, is_file,
				       arena_alloc(scratch, count, sizeof(struct offsets)) };

	run_pieces(scratch, threads_for(table.size), count, search_stretch, &search);
	for (size_t i = 0; i < count; i++)
		for (size_t n = 0; n < search.by_stretch[i].count; n++) {
			uint8_t word[WORD_SIZE];

			write_number(word, search.by_stretch[i].at[n], WORD_SIZE,
				     debuginfo->binary->machine.big_endian);
			if (!needles_add_word(&sieve->needles, word))
				return false;
		}
	return true;
}

static struct sieve sieve_for(struct debuginfo *debuginfo, const char *name, bool is_file)
{
	struct sieve sieve = { .needles.text = { (const uint8_t *)name, strlen(name) } };

	sieve.is_selective = !debuginfo->is_plain && *name &&
			     add_needles(debuginfo, &sieve, debuginfo->main.str, is_file) &&
			     add_needles(debuginfo, &sieve, debuginfo->main.line_str, is_file);
	return sieve;
}

static int by_abbrev_offset(const void *a, const void *b)
{
	return COMPARE((*(struct unit *const *)a)->abbrev_offset,
		       (*(struct unit *const *)b)->abbrev_offset);
}

/*
 * Whether these abbreviations let a DIE take its name from another unit, which needs the form
 * DW_FORM_ref_addr. An attribute and its form are adjacent bytes here, so a search does for
 * parsing. A match by accident only makes a unit pass.
 */
static bool may_refer_to_other_units(struct bytes abbreviations)
{
	static const uint8_t origin[] = { DW_AT_abstract_origin, DW_FORM_ref_addr };
	static const uint8_t specification[] = { DW_AT_specification, DW_FORM_ref_addr };

	return find_bytes(abbreviations, (struct bytes){ origin, 2 }) ||
	       find_bytes(abbreviations, (struct bytes){ specification, 2 });
}

/*
 * Sets refers_outside in every unit. A table of abbreviations does not state its size, so it is
 * taken to reach to the start of the next. Units that share a table share the answer.
 */
static void mark_units_that_refer_outside(struct debuginfo *debuginfo)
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
			refers_outside = may_refer_to_other_units(
				(struct bytes){ abbrev.at + start, end - start });
		sorted.at[i]->refers_outside = refers_outside;
	}
}

bool has_references_between_units(struct debuginfo *debuginfo)
{
	if (debuginfo->common.dwarf)
		return true;
	if (!debuginfo->knows_references)
		mark_units_that_refer_outside(debuginfo);
	return vec_find(unit, &debuginfo->units, unit->refers_outside);
}

struct sieve sieve_for_name(struct debuginfo *debuginfo, const char *identifier)
{
	if (debuginfo->main.has_indexed_forms || debuginfo->common.dwarf)
		return (struct sieve){};
	if (!debuginfo->knows_references)
		mark_units_that_refer_outside(debuginfo);
	return sieve_for(debuginfo, identifier, false);
}

/* Indexed strings and dwz affect only DIEs, so they do not keep this sieve from working. */
struct sieve sieve_for_file(struct debuginfo *debuginfo, const char *file_name)
{
	return sieve_for(debuginfo, file_name, true);
}
