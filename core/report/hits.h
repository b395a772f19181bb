/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an engine's typed hits to the public values, which have their text. */
#pragma once

#include "model/hit.h"
#include "report/backtrace.h"
#include "report/value.h"

/* A value of a hit, which may be kept for a call or a row. */
struct shown_value {
	struct sdtprobe_value value;
	unsigned int position; /* as in struct value */
	struct backtrace
		backtrace; /* if it is one. Its text and its frames come only with publish() */
};

struct shown_values VEC(struct shown_value);

/* It must stay where it is. */
struct hit_printer {
	struct symboliser symboliser;
	struct unwinder unwinder;
	struct value_style style; /* its way to name an address may be replaced */
	struct arena *last_hit;
};

void hit_printer_init(struct hit_printer *printer, const struct context *context,
		      struct kernel *kernel, bool is_json);
/* Ends all that was lent for the hit before. */
void hit_printer_next(struct hit_printer *printer, const struct hit *hit);
/* The hit's values of that role. They are lent. */
struct shown_values show_values(struct hit_printer *printer, const struct hit *hit,
				enum value_role role);
/* Adds copies of @values to @kept, each after those that were asked for before it. */
void keep_values(struct arena *arena, struct shown_values *kept, const struct shown_values *values);
/* As the public structs have them. */
const struct sdtprobe_value *const *publish(struct arena *arena, struct hit_printer *printer,
					    const struct shown_values *values);
/* The result is lent. */
struct sdtprobe_hit print_hit(struct hit_printer *printer, const struct hit *hit);
