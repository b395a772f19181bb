// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The sieve's second stage. Most units that mention a function only call it, or have a member or
 * variable of its name. In a function's DIE the name lies at a fixed distance from the
 * abbreviation code, so the bytes before each mention show whether it can be one.
 */
#include "program/dwarf/abbreviations.h"

#define MOST_DECLARATIONS 4

/* How some function DIEs begin: with this code, and @distance bytes later, a certain attribute. */
struct opening {
	uint8_t code[2];
	size_t code_size, distance;
	bool is_declaration;
};

struct openings VEC(struct opening);

struct examination {
	struct arena *arena;
	const struct unit *unit;
	struct openings named, derived;
	bool has_openings;
	size_t declarations;
};

static bool is_name(const struct attribute_spec *spec)
{
	return spec->name == DW_AT_name || spec->name == DW_AT_linkage_name ||
	       spec->name == DW_AT_MIPS_linkage_name;
}

/* False if a name or an origin has no fixed place. */
static bool add_openings(const struct abbreviations *table, size_t code,
			 struct examination *examination)
{
	const struct abbreviation *abbreviation = &table->by_code.at[code];
	struct VEC(const struct attribute_spec) specs = {
		.at = table->specs.at + abbreviation->first, .count = abbreviation->count
	};
	struct opening opening = {
		.code = { code < 0x80 ? code : code | 0x80, code >> 7 },
		.code_size = code < 0x80 ? 1 : 2,
		.is_declaration = vec_find(spec, &specs, spec->name == DW_AT_declaration),
	};
	bool is_fixed = code < 0x4000;

	opening.distance = opening.code_size;
	vec_each(spec, &specs) {
		bool is_origin =
			spec->name == DW_AT_abstract_origin || spec->name == DW_AT_specification;

		if ((is_origin || is_name(spec)) &&
		    (!is_fixed || (is_origin && spec->form != DW_FORM_ref4)))
			return false;
		if (is_origin || is_name(spec))
			vec_push(examination->arena,
				 is_origin ? &examination->derived : &examination->named, opening);
		is_fixed &= spec->size != VARIABLE_SIZE;
		opening.distance += spec->size;
	}
	return true;
}

static bool read_openings(struct examination *examination)
{
	struct abbreviations table;

	examination->has_openings = true;
	if (examination->unit->offset_size != 4 ||
	    !read_abbreviations(examination->arena, examination->unit, OF_FUNCTIONS, &table))
		return false;
	for (size_t code = 0; code < table.by_code.count; code++)
		if (table.by_code.at[code].is_function && !add_openings(&table, code, examination))
			return false;
	return true;
}

static bool opens_with(const struct unit *unit, const uint8_t *mention,
		       const struct opening *opening)
{
	return opening->distance <= (size_t)(mention - unit->bytes.at) &&
	       !memcmp(mention - opening->distance, opening->code, opening->code_size);
}

static bool opens_derived(const uint8_t *mention, void *data)
{
	const struct examination *examination = data;

	return vec_find(opening, &examination->derived,
			opens_with(examination->unit, mention, opening));
}

/* A definition or a copy may take its name from a declaration. */
static bool may_be_an_origin(struct examination *examination, const uint8_t *declaration)
{
	const struct unit *unit = examination->unit;
	uint8_t reference[4];

	if (++examination->declarations > MOST_DECLARATIONS)
		return true;
	write_number(reference, declaration - unit->bytes.at, 4,
		     unit->image->file->machine.big_endian);
	return find_any(unit->bytes, &(struct needles){ .text = { reference, 4 } }, opens_derived,
			examination);
}

static bool may_name_a_definition(const uint8_t *mention, void *data)
{
	struct examination *examination = data;

	if (!examination->has_openings && !read_openings(examination))
		return true;
	return vec_find(opening, &examination->named,
			opens_with(examination->unit, mention, opening) &&
				(!opening->is_declaration ||
				 may_be_an_origin(examination, mention - opening->distance)));
}

bool sieve_passes_function(struct arena *arena, const struct sieve *sieve, const struct unit *unit)
{
	SCRATCH(scratch, arena);

	return !sieve->is_selective || unit->refers_outside ||
	       find_any(unit->bytes, &sieve->needles, may_name_a_definition,
			&(struct examination){ .arena = scratch, .unit = unit });
}
