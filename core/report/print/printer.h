/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formats. Each appends to the printer's text, from the public structs alone. */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "sdtprobe.h"

struct sdtprobe_printer {
	struct sdtprobe_printer_opts opts;
	struct text text;
	struct arena *scratch; /* reset for each call */
	/* For a timeline: */
	bool has_begun;
	struct map tracks, processes;
};

struct format {
	void (*hit)(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit);
	void (*call)(struct sdtprobe_printer *printer, const struct sdtprobe_call *call);
	/* These two may be NULL. */
	void (*table)(struct sdtprobe_printer *printer, const struct sdtprobe_table *table);
	void (*end)(struct sdtprobe_printer *printer);
};

extern const struct format plain_format, json_format, folded_format, timeline_format;

/* A list of values, as hits, calls and rows each have one. */
struct value_list {
	const struct sdtprobe_value *const *at;
	size_t count;
};

static inline bool is_backtrace_value(const struct sdtprobe_value *value)
{
	return value->kind == SDTPROBE_VALUE_BACKTRACE;
}

/* "{NAME:VALUE,...", for the caller to close. */
void json_open_values(struct text *text, const char *key, struct value_list values);

struct row_refs VEC(const struct sdtprobe_row *);

/* As the table has them, except where an earlier release has printed them in another order. */
struct row_refs rows_in_order(struct sdtprobe_printer *printer, const struct sdtprobe_table *table);
