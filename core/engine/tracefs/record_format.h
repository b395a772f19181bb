/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the fields of a record by its event's format file, as libtraceevent has parsed that. */
#pragma once

#include "model/snapshot.h"

struct tep_event;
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
/* Whether the recorded event has the noted id, if there is one, and exactly the noted fields. */
bool event_fits_format(const struct event *event, struct tep_event *format);
/* The first field after those that the kernel adds to every probe, such as __probe_ip. */
const struct tep_format_field *first_argument(const struct tep_event *format);

/* Whether a uprobe's hit at @address may be from that site. Loading keeps the place in the page. */
static inline bool may_be_site(const struct event_site *site, uint64_t address)
{
	return !((site->address ^ address) & 0xfff);
}
