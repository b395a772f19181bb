/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Walks from a variable through members, elements and pointers, and ends in a fetch. */
#pragma once

#include "model/location.h"

/* What the walk must know of the machine. */
struct machine {
	bool big_endian;
	unsigned int word_size;
};

/* A part of a variable, or of something that it points to. */
struct object {
	const struct type *type;
	struct location location;
	int64_t bit_offset;
	unsigned int bit_size; /* of a bitfield; else 0 */
	uint64_t whole_size;   /* of what the location holds, in bytes */
	bool is_user;
};

struct walk {
	struct arena *arena;
	struct machine machine;
	struct object object;
};

/* A requested type: either half may be left to the source type. */
struct cast {
	struct storage storage;
	enum display_kind display;
};

struct walk walk_start(struct arena *arena, struct machine machine, const struct type *type,
		       struct location location);
err_t walk_member(struct walk *walk, const char *name, bool through_pointer);
err_t walk_index(struct walk *walk, int64_t index);
/* Fills in all of @argument but its name. */
err_t walk_fetch(struct walk *walk, const struct cast *cast, struct argument *argument);

/* Whether any part of a variable at @location can be fetched; if not, why. */
const char *why_unfetchable(const struct location *location, const struct type *type);
