// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a unit's table in .debug_abbrev, and works out how to step over the DIEs of each
 * abbreviation. skim.c explains what for.
 */
#include "program/dwarf/abbreviations.h"

/* Codes index an array, so a damaged one must not be allowed to decide its size. */
#define LARGEST_CODE 65535

int size_of_form(const struct unit *unit, uint64_t form)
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

/* Reads what follows the code: the tag, whether there are children, and the attributes. */
static bool read_abbreviation(struct arena *arena, const struct unit *unit, struct reader *reader,
			      struct abbreviations *table, struct abbreviation *abbreviation)
{
	*abbreviation = (struct abbreviation){ .first = table->specs.count,
					       .first_stride = table->strides.count };
	abbreviation->tag = read_uleb128(reader);
	abbreviation->has_children = read_number(reader, 1);
	abbreviation->is_function = abbreviation->tag == DW_TAG_subprogram ||
				    abbreviation->tag == DW_TAG_inlined_subroutine;
	for (;;) {
		uint64_t name = read_uleb128(reader), form = read_uleb128(reader);
		struct attribute_spec spec = { name, form, size_of_form(unit, form) };

		if (!name && !form)
			return abbreviation->tag && !reader->overrun;
		if (spec.size == UNKNOWN_FORM || name > UINT16_MAX ||
		    abbreviation->count == UINT16_MAX)
			return false;
		/* The value of this form is stored here, and takes no room in the DIE. */
		if (form == DW_FORM_implicit_const)
			read_uleb128(reader);
		if (spec.size == VARIABLE_SIZE ||
		    (abbreviation->is_function &&
		     (is_name_attribute(&spec) || is_origin_attribute(&spec)))) {
			vec_push(arena, &table->strides,
				 (struct stride){ abbreviation->tail, spec });
			abbreviation->stride_count++;
			abbreviation->tail = 0;
		} else {
			abbreviation->tail += spec.size;
		}
		abbreviation->has_code |=
			name == DW_AT_low_pc || name == DW_AT_ranges || name == DW_AT_entry_pc;
		abbreviation->is_declaration |= name == DW_AT_declaration;
		vec_push(arena, &table->specs, spec);
		abbreviation->count++;
	}
}

static inline void skip_specs(struct reader *reader)
{
	for (uint64_t name = 1, form = 1; name || form;) {
		name = read_uleb128(reader);
		form = read_uleb128(reader);
		if (form == DW_FORM_implicit_const)
			read_uleb128(reader);
	}
}

static bool is_wanted(enum wanted_abbreviations wanted, uint64_t tag)
{
	if (wanted == OF_FUNCTIONS)
		return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
	return wanted == OF_EVERYTHING || tag == DW_TAG_compile_unit;
}

bool read_abbreviations(struct arena *arena, const struct unit *unit,
			enum wanted_abbreviations wanted, struct abbreviations *table)
{
	struct reader reader = reader_at(unit->image->abbrev, unit->abbrev_offset, false);

	*table = (struct abbreviations){};
	/* DWARF 2 is left to libdw: its DW_FORM_ref_addr has the size of an address. */
	if (unit->version < 3 || unit->version > 5 || unit->address_size > 8)
		return false;
	vec_reserve(arena, &table->by_code, 160);
	vec_reserve(arena, &table->specs, wanted == OF_EVERYTHING ? 2000 : 500);
	for (uint64_t code; (code = read_uleb128(&reader));) {
		struct reader entry = reader;

		if (!is_wanted(wanted, read_uleb128(&reader))) {
			read_skip(&reader, 1);
			skip_specs(&reader);
			continue;
		}
		if (code > LARGEST_CODE)
			return false;
		while (table->by_code.count <= code)
			vec_push(arena, &table->by_code, (struct abbreviation){});
		if (table->by_code.at[code].tag ||
		    !read_abbreviation(arena, unit, &entry, table, &table->by_code.at[code]))
			return false;
		reader = entry;
		if (wanted == OF_THE_UNIT)
			break;
	}
	return !reader.overrun;
}
