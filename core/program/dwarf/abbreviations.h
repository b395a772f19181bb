/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside dwarf/: a unit's abbreviations, for the code that reads DWARF without libdw. An
 * abbreviation gives the tag and the attributes' forms for all the DIEs that start with its code.
 * Any thread may call these functions.
 */
#pragma once

#include "program/dwarf/internal.h"

/* What size_of_form() returns in place of a size. */
#define VARIABLE_SIZE (-1)
#define UNKNOWN_FORM (-2)

/* One attribute of an abbreviation. */
struct attribute_spec {
	uint16_t name, form; /* DW_AT_*, DW_FORM_* */
	int size;	     /* in bytes, or VARIABLE_SIZE */
};

/*
 * One step across a DIE: @fixed bytes, and then one attribute that has to be read. That is one of
 * variable size, or a function's name or origin.
 */
struct stride {
	uint32_t fixed;
	struct attribute_spec spec;
};

struct abbreviation {
	uint32_t first, count;		     /* its attributes, in abbreviations.specs */
	uint32_t first_stride, stride_count; /* in abbreviations.strides */
	uint32_t tail; /* the bytes after its last stride; with no strides, all the attributes */
	uint16_t tag;  /* 0 if the code is unused, or was not wanted */
	bool has_children;
	bool is_function; /* a subprogram or an inlined subroutine */
	bool has_code, is_declaration;
};

struct abbreviations {
	struct VEC(struct abbreviation) by_code;
	struct VEC(struct attribute_spec) specs;
	struct VEC(struct stride) strides;
};

static inline bool is_name_attribute(const struct attribute_spec *spec)
{
	return spec->name == DW_AT_name || spec->name == DW_AT_linkage_name ||
	       spec->name == DW_AT_MIPS_linkage_name;
}

static inline bool is_origin_attribute(const struct attribute_spec *spec)
{
	return spec->name == DW_AT_abstract_origin || spec->name == DW_AT_specification;
}

/* Reading fewer is faster. */
enum wanted_abbreviations {
	OF_EVERYTHING,
	OF_FUNCTIONS,
	OF_THE_UNIT, /* only the first for DW_TAG_compile_unit */
};

/* False if the table is damaged, or has a version or a form that is left to libdw. */
bool read_abbreviations(struct arena *arena, const struct unit *unit,
			enum wanted_abbreviations wanted, struct abbreviations *table);
/* The bytes that a value of this form takes in @unit, or VARIABLE_SIZE, or UNKNOWN_FORM. */
int size_of_form(const struct unit *unit, uint64_t form);

/* Steps over a value whose form has VARIABLE_SIZE. The forms not listed are all LEB128. */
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

/* Reads an unsigned number, an offset or an index. It is not for strings or blocks. */
static inline uint64_t read_value(struct reader *reader, const struct attribute_spec *spec)
{
	if (spec->size == 4)
		return read_number(reader, 4);
	return spec->size == VARIABLE_SIZE ? read_uleb128(reader)
					   : read_number(reader, MINIMUM(spec->size, 8));
}
