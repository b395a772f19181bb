/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel's fetch syntax, and the $ words: %di, +8(%si), @jiffies, \42, $arg1, $stack0. */
#pragma once

#include "syntax/lexer.h"
#include "syntax/term.h"

/* NULL if what comes next is not that, and the lexer's position is then undefined. */
const struct term *parse_fetch(struct lexer *lexer);
/* The error for @text, which was meant to be one. */
MUST_CHECK err_t not_a_fetch(const char *text);
