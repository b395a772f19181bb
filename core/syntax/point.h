/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside syntax/: the place part of a probe. */
#pragma once

#include "syntax/probe.h"

#define BLANKS " \t\n\r\v\f"

/*
 * The first of @marks in @text that is not part of a name, or the end. Names may hold almost any
 * mark: ns::f<int, 2>(char const*) const, operator+=, main.(*T).F, <T as Trait>::m.
 */
const char *find_mark(const char *text, const char *marks);
const char *unescape(struct arena *arena, const char *start, const char *end);
/*
 * Rewrites the quoted parts of a probe's place, such as "a+b.c":8, with backslashes instead. Quotes
 * within brackets belong to the name, as in f<'a'>, and those in a pattern or a value stay too.
 */
err_t unquote_point(struct arena *arena, const char **probe);
err_t parse_point(struct arena *arena, const char *text, struct point *point);
/* Whether @text starts like "file.c:" or "file.c;". */
bool names_a_file(const char *text);
bool parse_line_number(const char **text, unsigned int *line);
/* After a line number: past the ":5" or ":5:" that compilers add, if that is all that follows. */
const char *past_column(const char *text);
