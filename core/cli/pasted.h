/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Repairs for words that were pasted from web pages or Windows scripts, or that the shell left
 * unexpanded. Each returns its argument, or a new string in @arena.
 */
#pragma once

#include <getopt.h>

#include "base/text.h"

/* Drops a carriage return from the end of @word. */
char *without_carriage_return(struct arena *arena, char *word);
/*
 * Replaces typographic dashes at the start of @word with hyphens. A single dash becomes "--" if it
 * stands alone or comes before one of @long_options.
 */
char *with_plain_dashes(struct arena *arena, char *word, const struct option *long_options);
/* Replaces each no-break space with a plain one. */
const char *with_plain_blanks(struct arena *arena, const char *text);
/*
 * Expands a leading ~ or ~USER, which a shell does not do in --exec=~/app. A path that exists as it
 * is written is left alone.
 */
const char *with_home_expanded(struct arena *arena, const char *path);
