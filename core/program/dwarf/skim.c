// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The skimmer: lists a unit's functions straight from its bytes, several times faster than walk.c
 * does through libdw.
 *
 * Functions may be nested anywhere in a unit's tree of DIEs, and a DIE does not state its size, so
 * every one has to be stepped over. Most are types, members and variables, whose attributes are of
 * no interest here. A DIE starts with the code of an abbreviation, which lists the forms of its
 * attributes, and most forms have a fixed size:
 *
 *   DW_TAG_member     name (strp, 4 bytes), decl_line (data1, 1), type (ref4, 4)
 *   DW_TAG_variable   name (strp, 4), type (ref4, 4), location (exprloc), decl_line (data1, 1)
 *
 * abbreviations.c adds up those sizes once for the unit. Stepping over such a member is then one
 * addition of 9. For the variable it is 8 bytes, an expression whose length has to be read, and 1
 * more byte. Only functions and the unit's own DIE are read attribute by attribute.
 *
 * The skimmer does not call libdw, so units can be skimmed in several threads at once. It handles
 * only the common cases: at an unknown form, a split unit or any damage, skim_unit() returns false
 * and the caller uses walk_unit(). Both must give the same list, which tests/unit/oracles.c checks.
 */
#include "program/dwarf/abbreviations.h"

struct skimmer {
	const struct debuginfo *debuginfo;
	const struct unit *unit;
	struct arena *scratch;
	struct abbreviations table;
	struct reader reader;
	uint64_t str_offsets_base; /* where the unit's part of .debug_str_offsets starts, or 0 */
	bool gave_up;		   /* something was met that has to be left to libdw */
};

/* Resolves DW_FORM_strx: the index selects an offset, and that selects the string. */
static const char *indexed_string(struct skimmer *skimmer, uint64_t index)
{
	const struct unit *unit = skimmer->unit;
	struct reader entry = reader_at(unit->image->str_offsets,
					skimmer->str_offsets_base + index * unit->offset_size,
					skimmer->reader.big_endian);
	uint64_t offset = read_number(&entry, unit->offset_size);

	return entry.overrun || !skimmer->str_offsets_base ? NULL
							   : string_at(unit->image->str, offset);
}

static const char *read_string_attribute(struct skimmer *skimmer, const struct attribute_spec *spec)
{
	const struct dwarf_image *image = skimmer->unit->image;
	const char *text = NULL;
	uint64_t value;

	if (spec->form == DW_FORM_string)
		return read_string(&skimmer->reader);
	value = read_value(&skimmer->reader, spec);
	if (spec->form == DW_FORM_strp)
		text = string_at(image->str, value);
	else if (spec->form == DW_FORM_line_strp)
		text = string_at(image->line_str, value);
	else if (spec->form == DW_FORM_GNU_strp_alt)
		text = string_at(skimmer->debuginfo->common.str, value);
	else if (spec->form == DW_FORM_strx ||
		 (spec->form >= DW_FORM_strx1 && spec->form <= DW_FORM_strx4))
		text = indexed_string(skimmer, value);
	skimmer->gave_up |= !text;
	return text;
}

/* Returns the address of the DIE that is referred to, in this unit, another, or dwz's file. */
static const void *read_reference(struct skimmer *skimmer, const struct attribute_spec *spec)
{
	uint64_t offset = read_value(&skimmer->reader, spec);
	struct bytes within = {};

	if (spec->form == DW_FORM_ref_addr)
		within = skimmer->unit->image->info;
	else if (spec->form == DW_FORM_GNU_ref_alt)
		within = skimmer->debuginfo->common.info;
	else if (spec->form >= DW_FORM_ref1 && spec->form <= DW_FORM_ref_udata)
		within = skimmer->unit->bytes;
	skimmer->gave_up |= offset >= within.size;
	return offset < within.size ? within.at + offset : NULL;
}

static void read_function(struct skimmer *skimmer, const struct abbreviation *abbreviation,
			  struct function_die *function)
{
	for (uint32_t i = 0; i < abbreviation->count; i++) {
		const struct attribute_spec *spec =
			&skimmer->table.specs.at[abbreviation->first + i];

		switch (spec->name) {
		case DW_AT_name:
			function->name = read_string_attribute(skimmer, spec);
			continue;
		case DW_AT_linkage_name:
		case DW_AT_MIPS_linkage_name:
			function->linkage_name = read_string_attribute(skimmer, spec);
			continue;
		case DW_AT_abstract_origin:
		case DW_AT_specification:
			/* If a DIE has both, walk.c decides which of them counts. */
			skimmer->gave_up |= !!function->origin;
			function->origin = read_reference(skimmer, spec);
			continue;
		case DW_AT_low_pc:
		case DW_AT_ranges:
		case DW_AT_entry_pc:
			function->has_code = true;
			break;
		case DW_AT_declaration:
			function->is_declaration = true;
			break;
		default:
			break;
		}
		skip_attribute(&skimmer->reader, spec);
	}
}

static inline __attribute__((always_inline)) void skip_die(struct reader *reader,
							   const struct stride *strides,
							   const struct abbreviation *abbreviation)
{
	for (uint32_t i = 0; i < abbreviation->stride_count; i++) {
		read_skip(reader, strides[abbreviation->first_stride + i].fixed);
		skip_variable(reader, strides[abbreviation->first_stride + i].form);
	}
	read_skip(reader, abbreviation->tail);
}

static struct unit_heading read_unit_die(struct skimmer *skimmer,
					 const struct abbreviation *abbreviation)
{
	struct unit_heading heading = { .line_offset = UINT64_MAX };

	for (uint32_t i = 0; i < abbreviation->count; i++) {
		const struct attribute_spec *spec =
			&skimmer->table.specs.at[abbreviation->first + i];

		/* This is a skeleton: its DIEs are in a .dwo file, which only libdw opens. */
		skimmer->gave_up |=
			spec->name == DW_AT_dwo_name || spec->name == DW_AT_GNU_dwo_name;
		if (spec->name == DW_AT_str_offsets_base)
			skimmer->str_offsets_base = read_value(&skimmer->reader, spec);
		else if (spec->name == DW_AT_stmt_list)
			heading.line_offset = read_value(&skimmer->reader, spec);
		else if (spec->name == DW_AT_comp_dir)
			heading.folder = read_string_attribute(skimmer, spec);
		else
			skip_attribute(&skimmer->reader, spec);
	}
	return heading;
}

/*
 * The hot loop: steps over all the DIEs ahead that have no children and are not functions. It takes
 * only codes of one byte, and leaves the others to skim_dies().
 */
static void skip_leaf_dies(struct skimmer *skimmer)
{
	const struct abbreviation *abbreviations = skimmer->table.by_code.at;
	size_t limit = MINIMUM(skimmer->table.by_code.count, 0x80);
	struct reader reader = skimmer->reader;

	while (reader.left && *reader.at < limit && abbreviations[*reader.at].is_leaf) {
		const struct abbreviation *abbreviation = &abbreviations[*read_skip(&reader, 1)];

		skip_die(&reader, skimmer->table.strides.at, abbreviation);
	}
	skimmer->reader = reader;
}

static bool skim_dies(struct skimmer *skimmer, struct function_dies *functions)
{
	/* For each depth, the function that encloses it, counted as in function_die.parent. */
	uint32_t parents[DEEPEST_DIE + 1] = {};
	size_t depth = 0;

	do {
		const uint8_t *die = skimmer->reader.at;
		uint64_t code = read_uleb128(&skimmer->reader);
		const struct abbreviation *abbreviation;
		uint32_t parent = parents[depth];

		/* A code of 0 ends a list of children. */
		if (!code && depth) {
			depth--;
			continue;
		}
		if (code >= skimmer->table.by_code.count || depth == DEEPEST_DIE)
			return false;
		abbreviation = &skimmer->table.by_code.at[code];
		if (!abbreviation->tag)
			return false;
		if (!depth) {
			read_unit_die(skimmer, abbreviation);
		} else if (abbreviation->is_function) {
			struct function_die function = { .die = die,
							 .parent = parent,
							 .is_inlined = abbreviation->tag ==
								       DW_TAG_inlined_subroutine };

			read_function(skimmer, abbreviation, &function);
			vec_push(skimmer->scratch, functions, function);
			parent = functions->count;
		} else {
			skip_die(&skimmer->reader, skimmer->table.strides.at, abbreviation);
		}
		if (abbreviation->has_children)
			parents[++depth] = parent;
		if (depth)
			skip_leaf_dies(skimmer);
	} while (depth && skimmer->reader.left && !skimmer->gave_up);
	return !skimmer->gave_up && !skimmer->reader.overrun;
}

static struct skimmer skimmer_for(struct arena *scratch, const struct debuginfo *debuginfo,
				  const struct unit *unit)
{
	return (struct skimmer){ .debuginfo = debuginfo,
				 .unit = unit,
				 .scratch = scratch,
				 .reader = reader_at(unit->bytes, unit->header_size,
						     unit->image->file->machine.big_endian) };
}

bool skim_unit(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions)
{
	SCRATCH(scratch, arena);
	struct skimmer skimmer = skimmer_for(scratch, debuginfo, unit);
	struct function_dies found = {};

	if (!read_abbreviations(scratch, unit, OF_EVERYTHING, &skimmer.table) ||
	    !skim_dies(&skimmer, &found))
		return false;
	functions->at = arena_copy(arena, found.at, found.count * sizeof(*found.at));
	functions->count = functions->room = found.count;
	return true;
}

bool skim_heading(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
		  struct unit_heading *heading)
{
	SCRATCH(scratch, arena);
	struct skimmer skimmer = skimmer_for(scratch, debuginfo, unit);
	uint64_t code = read_uleb128(&skimmer.reader);

	if (!read_abbreviations(scratch, unit, OF_THE_UNIT, &skimmer.table) ||
	    code >= skimmer.table.by_code.count || !skimmer.table.by_code.at[code].tag)
		return false;
	*heading = read_unit_die(&skimmer, &skimmer.table.by_code.at[code]);
	return !skimmer.gave_up && !skimmer.reader.overrun;
}
