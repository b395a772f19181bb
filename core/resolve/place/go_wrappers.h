/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The wrappers that Go generates, through which a call must still count once. */
#pragma once

#include "resolve/place/matches.h"

/* Whether the spot is the entry of a function that Go generated only to pass calls on. */
bool is_go_wrapper(const struct spot *spot);
/* Leaves one match for each call, among those from @first on. */
void drop_go_wrappers(struct resolver *resolver, const struct point *point, bool as_glob,
		      struct matches *matches, size_t first);
/* A wrapper has the line of the function that it leads to. */
void drop_lines_of_go_wrappers(struct spots *spots);
