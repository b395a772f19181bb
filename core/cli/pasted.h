/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: words as they arrive from web pages, Windows scripts and a shell's blind spots. */
#pragma once

#include <getopt.h>

#include "base/text.h"

/* Without a carriage return at its end. */
char *without_return(struct arena *arena, char *word);
/* With hyphens for the dashes that it starts with: two before one of @long_options, or nothing. */
char *with_plain_dashes(struct arena *arena, char *word, const struct option *long_options);
const char *with_plain_blanks(struct arena *arena, const char *text);
/* A shell does not expand the ~ in --exec=~/app. A file that is really called so stays. */
const char *with_home_expanded(struct arena *arena, const char *path);
