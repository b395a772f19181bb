/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: which lines of C or C++ text run just as often as another. */
#pragma once

#include "base/text.h"

struct line_numbers VEC(unsigned int);

/*
 * The lines whose statements follow the one on @line with no branch between, nearest first, and
 * then those that lead to it. None if no statement starts there. @text has line 1 at index 0.
 */
struct line_numbers straight_run_around(struct arena *arena, const struct strings *text,
					unsigned int line);
