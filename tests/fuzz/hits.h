/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows a hit of an event, with a record that is made of a fuzzer's bytes. */
#pragma once

#include "fuzz.h"
#include "model/assemble.h"
#include "report/typed_values.h"
#include "report/value.h"

/* Well above what the work for one hit allows, were each byte of each name escaped. */
#define LONGEST_SHOWN_VALUE ((size_t)64 << 20)

/* What follows the first NUL, which ends the input's text. */
static inline struct bytes after_text(const uint8_t *data, size_t size)
{
	size_t skipped = MINIMUM(strnlen((const char *)data, size) + 1, size);

	return (struct bytes){ data + skipped, size - skipped };
}

/*
 * Each field takes one byte that says whether it is whole, and then its own. A recording may have
 * other sizes than a note claims. The bytes are used again and again, so few fill a large record.
 */
static inline struct raw_value *raw_values_of(struct arena *arena, const struct fields *fields,
					      struct bytes source)
{
	struct raw_value *values = arena_alloc(arena, fields->count, sizeof(*values));
	size_t next = 0;

	for (size_t i = 0; i < fields->count && source.size; i++) {
		const struct storage *storage = &fields->at[i].storage;
		size_t size = source.at[next++ % source.size];
		uint8_t *bytes;

		if (size >= 16 && storage->size)
			size = (size_t)storage->size * MAXIMUM(storage->count, 1);
		bytes = arena_alloc(arena, size, 1);
		for (size_t at = 0; at < size; at++)
			bytes[at] = source.at[next++ % source.size];
		values[i] = (struct raw_value){ { bytes, size }, source.size % 4 == 3 };
	}
	return values;
}

/* Whatever a value holds, it cannot break its line or steer a terminal. */
static inline void show_value(struct arena *arena, const struct datum *datum, bool is_json)
{
	TEXT(text, arena);

	format_value(&text, datum, &(struct value_style){ .is_json = is_json });
	if (strpbrk(text_string(&text), "\n\r\033") ||
	    strlen(text_string(&text)) > LONGEST_SHOWN_VALUE)
		abort();
}

static inline void show_hit(struct arena *arena, const struct event *event, struct bytes source)
{
	struct recorded recorded = { .fields = &event->fields,
				     .values = raw_values_of(arena, &event->fields, source),
				     .site_address = 0x401000,
				     .is_kernel = event->is_kernel };
	struct data values = assemble_values(arena, &recorded, formula_for(event, recorded.values));

	vec_each(datum, &values) {
		struct sdtprobe_value value = public_value(arena, datum);

		if (value.kind == SDTPROBE_VALUE_MISSING && !value.flaws)
			abort();
		show_value(arena, datum, false);
		show_value(arena, datum, true);
	}
}
