// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/record_format.h"

#include <event-parse.h>

#include "model/names.h"

struct raw_value raw_value_of(const struct tep_format_field *format, struct bytes record,
			      bool big_endian)
{
	struct reader reader = reader_at(record, format->offset, big_endian);
	size_t size = format->size;
	const uint8_t *at;

	/* A string is kept after the fixed fields. Its field holds an offset and a length. */
	if (format->flags & TEP_FIELD_IS_DYNAMIC) {
		uint32_t place = read_number(&reader, 4);
		size_t base = format->flags & TEP_FIELD_IS_RELATIVE ? format->offset + 4 : 0;

		reader = reader_at(record, base + (place & 0xffff), big_endian);
		size = place >> 16;
	}
	at = read_skip(&reader, size);
	return (struct raw_value){ { at, at ? size : 0 }, big_endian };
}

uint64_t raw_number_of(const struct tep_format_field *format, struct bytes record, bool big_endian)
{
	return format ? raw_number(raw_value_of(format, record, big_endian)) : 0;
}

static bool is_text(const struct tep_format_field *format)
{
	return (format->flags & TEP_FIELD_IS_ARRAY) && strstr(format->type, "char") &&
	       !strstr(format->type, "unsigned");
}

struct field field_of_format(const struct tep_format_field *format)
{
	struct field field = { format->name,
			       { .kind = STORE_HEX, .size = format->size },
			       { .kind = SHOW_UNSIGNED } };

	if (format->flags & TEP_FIELD_IS_SIGNED)
		field.display.kind = SHOW_SIGNED;
	else if ((format->flags & TEP_FIELD_IS_POINTER) || strstr(format->type, "long"))
		field.display.kind = SHOW_HEX;
	if (is_text(format))
		field.display.kind = SHOW_STRING;
	else if (equal(format->type, "bool"))
		field.display.kind = SHOW_BOOL;
	if ((format->flags & TEP_FIELD_IS_ARRAY) || format->size > 8) {
		unsigned long bits =
			strtoul(format->type + strcspn(format->type, "0123456789"), NULL, 10);

		/*
		 * A probe's array has no declared length, so libtraceevent misjudges its elements.
		 */
		field.storage.size = bits == 16 || bits == 32 || bits == 64 ? bits / 8
				     : format->arraylen && format->size / format->arraylen <= 8
					     ? MAXIMUM(format->size / format->arraylen, 1)
					     : 1;
		field.storage.count = 1;
	}
	return field;
}

bool field_fits_format(const struct field *field, const struct tep_format_field *format)
{
	const struct storage *storage = &field->storage;

	if (!equal(field->name, format->name))
		return false;
	if (field->display.kind == SHOW_STRING || (format->flags & TEP_FIELD_IS_DYNAMIC))
		return field->display.kind == SHOW_STRING && (format->flags & TEP_FIELD_IS_DYNAMIC);
	if (is_named_by_kernel(storage))
		return true;
	return (size_t)format->size == (size_t)storage->size * MAXIMUM(storage->count, 1) &&
	       !(format->flags & TEP_FIELD_IS_ARRAY) == !storage->count &&
	       (*format->type == 's') == (storage->kind == STORE_SIGNED);
}

const struct tep_format_field *first_argument(const struct tep_event *format)
{
	const struct tep_format_field *field = format->format.fields;

	while (field && is_reserved_field(field->name))
		field = field->next;
	return field;
}

bool event_fits_format(const struct event *event, struct tep_event *format)
{
	const struct tep_format_field *field = first_argument(format);

	if ((event->id && event->id != (unsigned int)format->id) ||
	    !tep_find_field(format, event->is_return ? "__probe_func" : "__probe_ip"))
		return false;
	vec_each(noted, &event->fields) {
		if (!field || !field_fits_format(noted, field))
			return false;
		field = field->next;
	}
	return !field;
}
