/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which lines of C or C++ text run just as often as another, judging by the text alone. */
#pragma once

#include "base/text.h"

struct line_numbers VEC(unsigned int);

/*
 * The lines whose statements follow the one on @line with no branch between, nearest first, and
 * then those that lead to it, likewise. None if no statement starts on @line. @text has line 1
 * at index 0.
 */
struct line_numbers straight_run_around(struct arena *arena, const struct strings *text,
					unsigned int line);
