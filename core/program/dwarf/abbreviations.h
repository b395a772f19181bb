/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: a unit's abbreviations and the sizes of their attributes, for the fast path. */
#pragma once

#include "program/dwarf/internal.h"

#define VARIABLE_SIZE (-1)
#define UNKNOWN_FORM (-2)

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

struct abbreviations {
	struct VEC(struct abbreviation) by_code;
	struct VEC(struct attribute_spec) specs;
	struct VEC(struct stride) strides;
};

enum wanted_abbreviations {
	OF_EVERYTHING,
	OF_FUNCTIONS,
	OF_THE_UNIT,
};

/* Those that are not wanted are left empty. False on anything unusual. */
bool read_abbreviations(struct arena *arena, const struct unit *unit,
			enum wanted_abbreviations wanted, struct abbreviations *table);
int size_of_form(const struct unit *unit, uint64_t form);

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
