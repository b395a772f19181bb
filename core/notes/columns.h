/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside notes/: the columns of a line. A reader does not stop at each column to check it: the
 * take_*() functions set is_damaged, and return something harmless.
 */
#pragma once

#include "model/display.h"

/* Appends a column. @column may be NULL for an empty one. */
void put_text(struct text *text, const char *column);
void put_number(struct text *text, uint64_t number);
/* Three columns: its kind, its bits, and whether it is signed. */
void put_display(struct text *text, const struct display *display);

struct columns {
	char *rest; /* of the line; NULL after its last column */
	bool is_damaged;
};

/* Takes the line's next column, and undoes its escapes in place. */
const char *take_text(struct columns *columns);
/* The same for a column in which empty text means NULL. */
const char *take_optional(struct columns *columns);
uint64_t take_number(struct columns *columns);
struct display take_display(struct columns *columns);
