/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the shape of an object, as its language means it. */
#pragma once

#include "resolve/bind/known.h"

/* It never fails. A part that cannot be had is unavailable, and has the reason. */
struct shape whole_shape(const struct walk *walk);
/* The same, but first it follows references, smart pointers and Rust's Box. */
struct shape contents_shape(const struct walk *walk);
/* Text at @extent, in the address space of the walk's object. */
struct shape text_shape(const struct walk *walk, const struct extent *extent);
/* For a char array that is spread over registers, or is a constant. */
struct shape characters_shape(const struct walk *walk, uint64_t length);
/* @value, unless @presence is 0; and then the word @nothing. */
struct shape nullable_shape(struct arena *arena, const struct expr *presence, const char *nothing,
			    struct shape value);
