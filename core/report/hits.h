/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an engine's typed hits to the public ones, whose values are text. */
#pragma once

#include "model/hit.h"
#include "report/symbolise.h"
#include "report/value.h"

struct hit_printer {
	struct symboliser symboliser;
	bool is_json;
	/* These are reused for each hit. */
	struct text texts;
	struct arena *parts;
	struct VEC(struct sdtprobe_value) values;
	struct VEC(const struct sdtprobe_value *) value_pointers;
};

struct hit_printer hit_printer_for(const struct context *context, struct kernel *kernel,
				   bool is_json);
/* The result is lent until the next call. */
struct sdtprobe_hit print_hit(struct hit_printer *printer, const struct hit *hit);
