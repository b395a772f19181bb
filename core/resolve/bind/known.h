/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: objects of the types that a language's printers know, such as slices. */
#pragma once

#include "resolve/bind/object.h"

bool recognise(const struct walk *walk, const struct type *type, struct known_type *known);

/* Where text or a sequence is. */
struct extent {
	const struct expr *address;
	const struct expr *length; /* in elements; NULL if a NUL ends it */
};

/* In each of these, @known is what recognise() said of the walk's object. */
err_t find_extent(const struct walk *walk, const struct known_type *known, struct extent *extent);
/* For KNOWN_POINTER. */
err_t walk_to_pointee(struct walk *walk, const struct known_type *known);
/* An element past the end of a sequence is at NO_ADDRESS, and so cannot be read. */
err_t walk_to_element(struct walk *walk, const struct known_type *known, const struct expr *index);
/* All the bits of one of its members. */
err_t select_member(const struct walk *walk, const struct member *member, const struct expr **expr);
