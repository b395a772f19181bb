/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside print/: what the lines and the tables for people share. */
#pragma once

#include "report/print/printer.h"

enum colour {
	PLAIN,
	FAINT,
	BOLD,
	RED,
	YELLOW,
};

/* It holds until the next. Nothing is added unless the printer has colour. */
void set_colour(struct sdtprobe_printer *printer, enum colour colour);
void add_coloured(struct sdtprobe_printer *printer, enum colour colour, const char *text);
/* How many columns of a terminal it takes, if no character is wide. */
size_t text_width(const char *text);
void add_blanks(struct text *text, size_t count);
/* A line for each frame of each backtrace among @values. */
void add_backtraces(struct sdtprobe_printer *printer, struct value_list values, size_t indent);
/* "NAME=VALUE" for each of the others, with @before in front of the first. */
void add_named_values(struct text *text, struct value_list values, const char *before,
		      const char *between);
void print_plain_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *table);
