/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside notes/: the lines that hold an event's formulas. */
#pragma once

#include "model/event.h"
#include "notes/columns.h"

/* The lists of names that a note has had so far. Shapes refer to them by number, from 1. */
struct tables VEC(struct enumerators);

void put_formulas(struct text *text, struct tables *tables, const struct event *event);

struct formula_reader {
	struct arena *arena;
	struct tables tables;
	/* The latest shape at each depth, down to that of the last line. */
	struct shape *open[DEEPEST_SHAPE];
	size_t open_count;
};

/* Does nothing for a @kind of line that is not about formulas. */
void read_formula_line(struct formula_reader *reader, const char *kind, struct columns *columns,
		       struct event *event);
/* Whether they have all that model/assemble.h relies on. */
bool has_sound_formulas(const struct event *event);
