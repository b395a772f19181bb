// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The second stage of the sieve (sieve.c): tells a unit that may define or inline a function from
 * one that only mentions its name.
 *
 * A mention is a place in a unit's bytes where one of the sieve's needles occurs. Most mentions of
 * a common name are not what we want: every unit that calls the function may declare it, and
 * members and variables may have the same name. Parsing all those units would undo most of the
 * sieve's gain.
 *
 * DIEs cannot be parsed backwards from a mention, but a guess about where one starts can be
 * checked. A DIE begins with the code of its abbreviation, and the abbreviation lists the
 * attributes that follow. Suppose that a unit has these two for functions:
 *
 *   code 0x21: external (0 bytes), name (4), decl_file (1), low_pc (8), ...
 *   code 0x35: decl_file (1), decl_line (2), name (4), declaration (0)
 *
 * A mention can then be a function's name only if the byte before it is 0x21, or the fourth byte
 * before it is 0x35. Such a pair of a code and a distance is called a layout here.
 *
 * In the first case the unit passes. In the second the DIE is a declaration, which matters only if
 * another DIE takes its name from it, as the definition of a C++ method does. That DIE would hold
 * the declaration's offset in DW_AT_specification or DW_AT_abstract_origin. So the unit is searched
 * again, for that offset, and each match is checked in the same way against the layouts of those
 * two attributes.
 *
 * A short name is in the DIE itself, so a linkage name that follows it is at no fixed distance. Its
 * layout has the distance to that string, and from there on. Any place from which a string would
 * end at the right byte is then tried as its start.
 *
 * As in the first stage, a match by accident only costs time, and any doubt lets the unit pass.
 */
#include "base/parallel.h"
#include "program/dwarf/abbreviations.h"
#include "program/dwarf/expansion.h"

/* Each declaration costs another search of the unit. With more than these, it simply passes. */
#define MOST_DECLARATIONS 4

/* Where an attribute lies in the DIEs of one abbreviation. */
struct die_layout {
	uint8_t code[2]; /* the abbreviation code, in ULEB128 */
	size_t code_size;
	size_t distance;     /* from the start of the DIE to the attribute, without any string */
	size_t string_start; /* the same to the one string that comes before it, or 0 */
	bool is_declaration;
};

struct die_layouts VEC(struct die_layout);

struct mention_search {
	struct arena *arena;
	const struct unit *unit;
	struct die_layouts name_layouts;   /* of names and linkage names */
	struct die_layouts origin_layouts; /* of abstract origins and specifications */
	bool has_layouts;    /* they are read at the first mention, which most units never have */
	size_t declarations; /* how many have been looked into */
};

/*
 * Adds the layouts of one abbreviation. False if its DIEs cannot be recognised: a name or an origin
 * follows attributes of variable size other than one string, the code needs over two bytes, or an
 * origin is not the 4-byte offset that may_be_an_origin() searches for.
 */
static bool add_layouts(const struct abbreviations *table, size_t code,
			struct mention_search *search)
{
	const struct abbreviation *abbreviation = &table->by_code.at[code];
	struct VEC(const struct attribute_spec) specs = {
		.at = table->specs.at + abbreviation->first, .count = abbreviation->count
	};
	struct die_layout layout = {
		.code = { code < 0x80 ? code : code | 0x80, code >> 7 },
		.code_size = code < 0x80 ? 1 : 2,
		.is_declaration = abbreviation->is_declaration,
	};
	bool is_fixed = code < 0x4000;

	layout.distance = layout.code_size;
	vec_each(spec, &specs) {
		bool is_origin = is_origin_attribute(spec);

		if ((is_origin || is_name_attribute(spec)) &&
		    (!is_fixed || (is_origin && spec->form != DW_FORM_ref4)))
			return false;
		if (is_origin || is_name_attribute(spec))
			vec_push(search->arena,
				 is_origin ? &search->origin_layouts : &search->name_layouts,
				 layout);
		if (spec->size != VARIABLE_SIZE)
			layout.distance += spec->size;
		else if (spec->form == DW_FORM_string && !layout.string_start)
			layout.string_start = layout.distance;
		else
			is_fixed = false;
	}
	return true;
}

static bool read_layouts(struct mention_search *search)
{
	struct abbreviations table;

	search->has_layouts = true;
	if (search->unit->offset_size != 4 ||
	    !read_abbreviations(search->arena, search->unit, OF_FUNCTIONS, &table))
		return false;
	for (size_t code = 0; code < table.by_code.count; code++)
		if (table.by_code.at[code].is_function && !add_layouts(&table, code, search))
			return false;
	return true;
}

/*
 * The nearest place before @later at which a DIE with that layout may start, if it has @mention as
 * the attribute. NULL if there is none.
 */
static const uint8_t *start_before(const struct unit *unit, const uint8_t *mention,
				   const struct die_layout *layout, const uint8_t *later)
{
	size_t room = mention - unit->bytes.at, longest = layout->string_start ? room : 0;

	/* The length of the string includes its NUL, and is 0 if the layout has no string. */
	for (size_t length = !!longest; length <= longest && layout->distance + length <= room;
	     length++) {
		const uint8_t *start = mention - layout->distance - length;

		if (length && !start[layout->string_start] != (length == 1))
			break;
		if (start < later && !memcmp(start, layout->code, layout->code_size))
			return start;
	}
	return NULL;
}

static bool is_in_an_origin(const uint8_t *mention, void *data)
{
	const struct mention_search *search = data;

	return vec_find(layout, &search->origin_layouts,
			start_before(search->unit, mention, layout, mention));
}

/* Whether a function's DIE in this unit may refer to @declaration, and so have its name. */
static bool may_be_an_origin(struct mention_search *search, const uint8_t *declaration)
{
	const struct unit *unit = search->unit;
	uint8_t reference[4];

	if (++search->declarations > MOST_DECLARATIONS)
		return true;
	write_number(reference, declaration - unit->bytes.at, 4,
		     unit->image->file->machine.big_endian);
	return find_any(unit->bytes, &(struct needles){ .text = { reference, 4 } }, is_in_an_origin,
			search);
}

static bool may_name_a_definition(const uint8_t *mention, void *data)
{
	struct mention_search *search = data;

	if (!search->has_layouts && !read_layouts(search))
		return true;
	vec_each(layout, &search->name_layouts)
		for (const uint8_t *start = mention;
		     (start = start_before(search->unit, mention, layout, start));)
			if (!layout->is_declaration || may_be_an_origin(search, start))
				return true;
	return false;
}

struct sieving {
	const struct debuginfo *debuginfo;
	struct sieve sieve;
	bool *may_define;
};

/* Runs in any thread. */
static void sieve_unit(struct arena *thread_arena, size_t index, void *data)
{
	const struct sieving *sieving = data;
	const struct unit *unit = &sieving->debuginfo->units.at[index];
	SCRATCH(scratch, thread_arena);

	if (!sieving->may_define[index] || unit->refers_outside)
		return;
	sieving->may_define[index] =
		find_any(unit->bytes, &sieving->sieve.needles, may_name_a_definition,
			 &(struct mention_search){ .arena = scratch, .unit = unit });
	release_passed_pages(unit->image, unit->bytes);
}

void sieve_units(struct debuginfo *debuginfo, const char *identifier, bool *may_define)
{
	struct sieving sieving = { debuginfo, sieve_for_name(debuginfo, identifier), NULL };

	sieving.may_define = may_define;
	if (sieving.sieve.is_selective)
		run_pieces(debuginfo->arena, threads_for(debuginfo->main.info.size),
			   debuginfo->units.count, sieve_unit, &sieving);
}
