// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists a unit's functions straight from its bytes, several times faster than walk.c.
 *
 * Most DIEs are types and variables whose attributes have a size that their abbreviation alone
 * decides, so one addition steps over them. Only functions are read attribute by attribute.
 * Anything unusual makes skim_unit() return false, and the caller walks the unit instead.
 */
#include "dwarf/internal.h"

#define VARIABLE_SIZE (-1)
#define UNKNOWN_FORM (-2)
#define LARGEST_CODE 65535

struct attribute_spec {
	uint16_t name, form;
	int size;
};

/* Bytes of known size, and then one attribute that has to be read to be passed. */
struct stride {
	uint32_t fixed;
	uint16_t form;
};

struct abbreviation {
	uint32_t first, count; /* in the specs */
	uint32_t first_stride, stride_count;
	uint32_t tail; /* the bytes after its last stride */
	uint16_t tag;
	bool has_children, is_function, is_leaf;
};

struct skimmer {
	struct debuginfo *debuginfo;
	const struct unit *unit;
	struct arena *scratch;
	struct VEC(struct abbreviation) abbreviations; /* by code */
	struct VEC(struct attribute_spec) specs;
	struct VEC(struct stride) strides;
	struct reader reader;
	uint64_t str_offsets_base;
	bool gave_up;
};

static int size_of_form(const struct unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_ref_addr:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return unit->offset_size;
	case DW_FORM_string:
	case DW_FORM_block:
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
	case DW_FORM_exprloc:
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
		return VARIABLE_SIZE;
	default:
		return UNKNOWN_FORM;
	}
}

static bool read_abbreviation(struct skimmer *skimmer, struct reader *reader,
			      struct abbreviation *abbreviation)
{
	*abbreviation = (struct abbreviation){ .first = skimmer->specs.count,
					       .first_stride = skimmer->strides.count };
	abbreviation->tag = read_uleb128(reader);
	abbreviation->has_children = read_number(reader, 1);
	abbreviation->is_function = abbreviation->tag == DW_TAG_subprogram ||
				    abbreviation->tag == DW_TAG_inlined_subroutine;
	abbreviation->is_leaf = !abbreviation->has_children && !abbreviation->is_function;
	for (;;) {
		uint64_t name = read_uleb128(reader), form = read_uleb128(reader);
		struct attribute_spec spec = { name, form, size_of_form(skimmer->unit, form) };

		if (!name && !form)
			return abbreviation->tag && !reader->overrun;
		if (spec.size == UNKNOWN_FORM || name > UINT16_MAX ||
		    abbreviation->count == UINT16_MAX)
			return false;
		if (form == DW_FORM_implicit_const)
			read_uleb128(reader);
		if (spec.size == VARIABLE_SIZE) {
			vec_push(skimmer->scratch, &skimmer->strides,
				 (struct stride){ abbreviation->tail, form });
			abbreviation->stride_count++;
		}
		abbreviation->tail =
			spec.size == VARIABLE_SIZE ? 0 : abbreviation->tail + spec.size;
		vec_push(skimmer->scratch, &skimmer->specs, spec);
		abbreviation->count++;
	}
}

static bool read_abbreviations(struct skimmer *skimmer)
{
	struct reader reader =
		reader_at(skimmer->unit->image->abbrev, skimmer->unit->abbrev_offset, false);

	vec_reserve(skimmer->scratch, &skimmer->abbreviations, 240);
	vec_reserve(skimmer->scratch, &skimmer->specs, 2000);
	for (uint64_t code; (code = read_uleb128(&reader));) {
		if (code > LARGEST_CODE)
			return false;
		while (skimmer->abbreviations.count <= code)
			vec_push(skimmer->scratch, &skimmer->abbreviations,
				 (struct abbreviation){});
		if (skimmer->abbreviations.at[code].tag ||
		    !read_abbreviation(skimmer, &reader, &skimmer->abbreviations.at[code]))
			return false;
	}
	return !reader.overrun;
}

static inline __attribute__((always_inline)) void skip_variable(struct reader *reader,
								uint16_t form)
{
	switch (form) {
	case DW_FORM_string:
		read_string(reader);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		read_skip(reader, read_uleb128(reader));
		break;
	case DW_FORM_block1:
		read_skip(reader, read_number(reader, 1));
		break;
	case DW_FORM_block2:
		read_skip(reader, read_number(reader, 2));
		break;
	case DW_FORM_block4:
		read_skip(reader, read_number(reader, 4));
		break;
	default:
		read_uleb128(reader);
	}
}

static inline void skip_attribute(struct reader *reader, const struct attribute_spec *spec)
{
	if (spec->size == VARIABLE_SIZE)
		skip_variable(reader, spec->form);
	else
		read_skip(reader, spec->size);
}

static inline uint64_t read_value(struct reader *reader, const struct attribute_spec *spec)
{
	if (spec->size == 4)
		return read_number(reader, 4);
	return spec->size == VARIABLE_SIZE ? read_uleb128(reader)
					   : read_number(reader, MINIMUM(spec->size, 8));
}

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

static const char *read_text(struct skimmer *skimmer, const struct attribute_spec *spec)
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
		const struct attribute_spec *spec = &skimmer->specs.at[abbreviation->first + i];

		switch (spec->name) {
		case DW_AT_name:
			function->name = read_text(skimmer, spec);
			continue;
		case DW_AT_linkage_name:
		case DW_AT_MIPS_linkage_name:
			function->linkage_name = read_text(skimmer, spec);
			continue;
		case DW_AT_abstract_origin:
		case DW_AT_specification:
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

static void read_unit_die(struct skimmer *skimmer, const struct abbreviation *abbreviation)
{
	for (uint32_t i = 0; i < abbreviation->count; i++) {
		const struct attribute_spec *spec = &skimmer->specs.at[abbreviation->first + i];

		skimmer->gave_up |=
			spec->name == DW_AT_dwo_name || spec->name == DW_AT_GNU_dwo_name;
		if (spec->name == DW_AT_str_offsets_base)
			skimmer->str_offsets_base = read_value(&skimmer->reader, spec);
		else
			skip_attribute(&skimmer->reader, spec);
	}
}

/* The hot loop: passes all the DIEs ahead that have no children and are not functions. */
static void skip_leaves(struct skimmer *skimmer)
{
	const struct abbreviation *abbreviations = skimmer->abbreviations.at;
	size_t limit = MINIMUM(skimmer->abbreviations.count, 0x80);
	struct reader reader = skimmer->reader;

	while (reader.left && *reader.at < limit && abbreviations[*reader.at].is_leaf) {
		const struct abbreviation *abbreviation = &abbreviations[*read_skip(&reader, 1)];

		skip_die(&reader, skimmer->strides.at, abbreviation);
	}
	skimmer->reader = reader;
}

static bool skim_dies(struct skimmer *skimmer, struct function_dies *functions)
{
	uint32_t parents[DEEPEST_DIE + 1] = {};
	size_t depth = 0;

	do {
		const uint8_t *die = skimmer->reader.at;
		uint64_t code = read_uleb128(&skimmer->reader);
		const struct abbreviation *abbreviation;
		uint32_t parent = parents[depth];

		if (!code && depth) {
			depth--;
			continue;
		}
		if (code >= skimmer->abbreviations.count || depth == DEEPEST_DIE)
			return false;
		abbreviation = &skimmer->abbreviations.at[code];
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
			skip_die(&skimmer->reader, skimmer->strides.at, abbreviation);
		}
		if (abbreviation->has_children)
			parents[++depth] = parent;
		if (depth)
			skip_leaves(skimmer);
	} while (depth && skimmer->reader.left && !skimmer->gave_up);
	return !skimmer->gave_up && !skimmer->reader.overrun;
}

bool skim_unit(struct debuginfo *debuginfo, const struct unit *unit,
	       struct function_dies *functions)
{
	SCRATCH(scratch, debuginfo->arena);
	struct skimmer skimmer = { .debuginfo = debuginfo, .unit = unit, .scratch = scratch };
	struct function_dies found = {};

	skimmer.reader =
		reader_at(unit->bytes, unit->header_size, unit->image->file->machine.big_endian);
	/* In DWARF 2 a DW_FORM_ref_addr has the size of an address. */
	if (unit->version < 3 || unit->version > 5 || unit->address_size > 8 ||
	    !read_abbreviations(&skimmer) || !skim_dies(&skimmer, &found))
		return false;
	functions->at = arena_copy(debuginfo->arena, found.at, found.count * sizeof(*found.at));
	functions->count = functions->room = found.count;
	return true;
}
