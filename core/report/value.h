/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Recorded bytes as the programmer would write them. --trace and the plugin
 * both print with this.
 */
#pragma once

#include "base/reader.h"
#include "base/text.h"
#include "model/event.h"

struct tep_format_field;

/* One field of one record. A string with no bytes at all could not be read. */
struct raw_value {
	struct bytes bytes;
	bool big_endian;
};

/* Empty if the field does not lie within the record. */
struct raw_value raw_value_of(const struct tep_format_field *format, struct bytes record,
			      bool big_endian);
uint64_t raw_number(struct raw_value value);

struct value_style {
	bool is_json;
	/*
	 * Adds @address to @name as "function" or "function+0x2b", or returns false. May be NULL.
	 * The function is the one at @within: a call that never returns can be its caller's last
	 * bytes.
	 */
	bool (*name_address)(uint64_t address, uint64_t within, struct text *name, void *data);
	void *data;
};

void format_value(struct text *out, const struct field *field, struct raw_value value,
		  const struct value_style *style);
/* What the kernel's own format says of a field. */
struct field field_of_format(const struct tep_format_field *format);
/* Whether a noted field can be the one that the format describes. */
bool field_fits_format(const struct field *field, const struct tep_format_field *format);
void text_add_place(struct text *name, const char *function, uint64_t offset);
