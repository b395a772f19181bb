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
 * more byte. A function's strides also stop at its names and its origin.
 *
 * The skimmer does not call libdw, so units can be skimmed in several threads at once. It handles
 * only the common cases: at an unknown form, a split unit or any damage, skim_unit() returns false
 * and the caller uses walk_unit(). Both must give the same list, which tests/unit/oracles.c checks.
 */
#include "program/dwarf/abbreviations.h"

#define LARGE_UNIT ((size_t)256 << 10)
#define USUAL_BYTES_FOR_A_FUNCTION 32

struct skimmer {
	const struct debuginfo *debuginfo;
	const struct unit *unit;
	struct arena *list_arena; /* for the list of functions */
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
	const struct stride *strides = skimmer->table.strides.at;

	for (uint32_t i = 0; i < abbreviation->stride_count; i++) {
		const struct stride *stride = &strides[abbreviation->first_stride + i];

		read_skip(&skimmer->reader, stride->fixed);
		if (stride->spec.name == DW_AT_name) {
			function->name = read_string_attribute(skimmer, &stride->spec);
		} else if (is_name_attribute(&stride->spec)) {
			function->linkage_name = read_string_attribute(skimmer, &stride->spec);
		} else if (is_origin_attribute(&stride->spec)) {
			/* If a DIE has both, walk.c decides which of them counts. */
			skimmer->gave_up |= !!function->origin;
			function->origin = read_reference(skimmer, &stride->spec);
		} else {
			skip_variable(&skimmer->reader, stride->spec.form);
		}
	}
	read_skip(&skimmer->reader, abbreviation->tail);
}

static void skip_die(struct skimmer *skimmer, const struct abbreviation *abbreviation)
{
	const struct stride *strides = skimmer->table.strides.at;

	for (uint32_t i = 0; i < abbreviation->stride_count; i++) {
		read_skip(&skimmer->reader, strides[abbreviation->first_stride + i].fixed);
		skip_variable(&skimmer->reader, strides[abbreviation->first_stride + i].spec.form);
	}
	read_skip(&skimmer->reader, abbreviation->tail);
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

/* What a DIE amounts to, by its first byte, if it has a fixed size and is no function. */
struct plain_dies {
	uint8_t size[256]; /* 0 for any other */
	int8_t depth_change[256];
};

static struct plain_dies plain_dies_of(const struct abbreviations *table)
{
	/* A code of 0 ends a list of children. */
	struct plain_dies plain = { .size = { 1 }, .depth_change = { -1 } };

	for (size_t code = 1; code < MINIMUM(table->by_code.count, 0x80); code++) {
		const struct abbreviation *abbreviation = &table->by_code.at[code];

		if (!abbreviation->tag || abbreviation->is_function || abbreviation->stride_count ||
		    abbreviation->tail >= UINT8_MAX)
			continue;
		plain.size[code] = 1 + abbreviation->tail;
		plain.depth_change[code] = (int8_t)abbreviation->has_children;
	}
	return plain;
}

/* Where the skimmer is in the tree. The unit's own children have depth 1. */
struct nesting {
	int depth;
	int lowest; /* since the last function, which tells which functions have ended */
	size_t count;
	struct {
		int depth;	 /* of its children */
		uint32_t number; /* as in function_die.parent */
	} functions[DEEPEST_DIE];
};

static inline bool is_within_limits(int depth)
{
	return depth > 0 && depth < DEEPEST_DIE;
}

/* The hot loop. It has no branch that depends on the kind of DIE, since those are mispredicted. */
static void skip_plain_dies(struct reader *reader, const struct plain_dies *plain,
			    struct nesting *nesting)
{
	int depth = nesting->depth, lowest = nesting->lowest;
	size_t at = 0;

	while (at < reader->left && is_within_limits(depth) && plain->size[reader->at[at]]) {
		depth += plain->depth_change[reader->at[at]];
		lowest = MINIMUM(lowest, depth);
		at += plain->size[reader->at[at]];
	}
	read_skip(reader, at);
	nesting->depth = depth;
	nesting->lowest = lowest;
}

static void add_function(struct skimmer *skimmer, const struct abbreviation *abbreviation,
			 const uint8_t *die, struct nesting *nesting,
			 struct function_dies *functions)
{
	struct function_die *function;

	while (nesting->count && nesting->functions[nesting->count - 1].depth > nesting->lowest)
		nesting->count--;
	vec_reserve(skimmer->list_arena, functions, functions->count + 1);
	function = &functions->at[functions->count++];
	*function = (struct function_die){
		.die = die,
		.parent = nesting->count ? nesting->functions[nesting->count - 1].number : 0,
		.is_inlined = abbreviation->tag == DW_TAG_inlined_subroutine,
		.has_code = abbreviation->has_code,
		.is_declaration = abbreviation->is_declaration,
	};
	read_function(skimmer, abbreviation, function);
	nesting->lowest = nesting->depth + abbreviation->has_children;
	nesting->functions[nesting->count].depth = nesting->depth + 1;
	nesting->functions[nesting->count].number = functions->count;
	nesting->count += abbreviation->has_children;
}

static bool skim_dies(struct skimmer *skimmer, struct function_dies *functions)
{
	const struct plain_dies plain = plain_dies_of(&skimmer->table);
	struct nesting nesting;

	nesting.depth = nesting.lowest = 0;
	nesting.count = 0;
	do {
		const uint8_t *die = skimmer->reader.at;
		uint64_t code = read_uleb128(&skimmer->reader);
		const struct abbreviation *abbreviation;

		if (code >= skimmer->table.by_code.count || nesting.depth == DEEPEST_DIE)
			return false;
		abbreviation = &skimmer->table.by_code.at[code];
		if (!abbreviation->tag)
			return false;
		if (!nesting.depth)
			read_unit_die(skimmer, abbreviation);
		else if (abbreviation->is_function)
			add_function(skimmer, abbreviation, die, &nesting, functions);
		else
			skip_die(skimmer, abbreviation);
		nesting.depth += abbreviation->has_children;
		skip_plain_dies(&skimmer->reader, &plain, &nesting);
	} while (nesting.depth && skimmer->reader.left && !skimmer->gave_up);
	return !skimmer->gave_up && !skimmer->reader.overrun;
}

static struct skimmer skimmer_for(const struct debuginfo *debuginfo, const struct unit *unit)
{
	return (struct skimmer){ .debuginfo = debuginfo,
				 .unit = unit,
				 .reader = reader_at(unit->bytes, unit->header_size,
						     unit->image->file->machine.big_endian) };
}

bool skim_unit(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions)
{
	SCRATCH(scratch, arena);
	struct skimmer skimmer = skimmer_for(debuginfo, unit);
	bool is_large = unit->bytes.size > LARGE_UNIT;
	struct function_dies found = {};
	size_t size;

	/* A long list is made where it stays. The part of its room that it leaves costs nothing. */
	skimmer.list_arena = is_large ? arena : scratch;
	if (is_large)
		vec_reserve(arena, &found, unit->bytes.size / USUAL_BYTES_FOR_A_FUNCTION);
	if (!read_abbreviations(scratch, unit, OF_EVERYTHING, &skimmer.table) ||
	    !skim_dies(&skimmer, &found))
		return false;
	size = found.count * sizeof(*found.at);
	functions->at =
		is_large ? arena_resize(arena, found.at, found.room * sizeof(*found.at), size)
			 : arena_copy(arena, found.at, size);
	functions->count = functions->room = found.count;
	return true;
}

bool skim_heading(struct arena *arena, const struct debuginfo *debuginfo, const struct unit *unit,
		  struct unit_heading *heading)
{
	SCRATCH(scratch, arena);
	struct skimmer skimmer = skimmer_for(debuginfo, unit);
	uint64_t code = read_uleb128(&skimmer.reader);

	if (!read_abbreviations(scratch, unit, OF_THE_UNIT, &skimmer.table) ||
	    code >= skimmer.table.by_code.count || !skimmer.table.by_code.at[code].tag)
		return false;
	*heading = read_unit_die(&skimmer, &skimmer.table.by_code.at[code]);
	return !skimmer.gave_up && !skimmer.reader.overrun;
}
