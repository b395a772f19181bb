/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the fields of a record by its event's format file, as libtraceevent has parsed that. */
#pragma once

#include "model/snapshot.h"

struct tep_format_field;

/* Empty if the field does not lie within the record. */
struct raw_value raw_value_of(const struct tep_format_field *format, struct bytes record,
			      bool big_endian);
/* 0 if @format is NULL. */
uint64_t raw_number_of(const struct tep_format_field *format, struct bytes record, bool big_endian);

/* For a field that we have no note on: what the kernel's own format says of it. */
struct field field_of_format(const struct tep_format_field *format);
/* Whether a noted field can be the one that the format describes. */
bool field_fits_format(const struct field *field, const struct tep_format_field *format);
