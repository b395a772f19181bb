/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the point, which is the part of a probe that says where. For use within syntax/ only. */
#pragma once

#include "syntax/probe.h"

#define BLANKS " \t\n\r\v\f"

/*
 * The first of the signs in @signs that @text has outside a name, or else the end of @text.
 * Names may hold almost any sign: ns::f<int, 2>(char const*) const, operator+=, main.(*T).F,
 * <T as Trait>::m.
 */
const char *find_sign(const char *text, const char *signs);
/* The text from @start to @end without its backslashes, except those that escape a glob's signs. */
const char *unescape(struct arena *arena, const char *start, const char *end);
/*
 * Rewrites the quoted parts of a probe's place, such as "a+b.c":8, with backslashes instead. Quotes
 * within brackets belong to the name, as in f<'a'>, and those in a pattern or a value stay too.
 */
err_t unquote_point(struct arena *arena, const char **probe);
err_t parse_point(struct arena *arena, const char *text, struct point *point);
/* Whether @text starts like "file.c:" or "file.c;". */
bool names_a_file(const char *text);
/*
 * Reads a decimal number and advances *text. False if there is none, or it is so large that the sum
 * of two could overflow.
 */
bool parse_line_number(const char **text, unsigned int *line);
/*
 * Steps over the column that compilers print after a line number, ":5" or ":5:", so that a place
 * can be pasted from a diagnostic. Returns @text if anything else follows.
 */
const char *past_column(const char *text);
