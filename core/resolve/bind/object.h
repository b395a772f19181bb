/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Walks from a variable through members, elements and pointers, and ends in a value to capture.
 * For order->lines[2].price, with order in rdi:
 *
 *	order		struct order *	the value %di
 *	->lines		struct line[4]	in memory at %di, 16 bytes in
 *	[2]		struct line	the same, 64 bytes in
 *	.price		int		the same, 72 bytes in, which gives load4(%di + 72)
 *
 * Only following a pointer changes the location. The other steps just move an offset within it, so
 * they work as well on a struct that is spread over registers. select.c then finds those bits.
 */
#pragma once

#include "model/location.h"
#include "model/plan.h"
#include "syntax/type_suffix.h"

/* A part of a variable, or of something that it points to. */
struct object {
	const struct type *type;
	struct location location;
	int64_t bit_offset;    /* within the location */
	unsigned int bit_size; /* of a bitfield; else 0 */
	uint64_t whole_size;   /* of what the location holds, in bytes */
	bool is_user;	       /* it is in user memory, and the site is in the kernel */
};

struct walk {
	struct arena *arena;
	struct machine machine;
	struct object object;
};

struct walk walk_start(struct arena *arena, struct machine machine, const struct type *type,
		       struct location location);
/* A dot follows a pointer too, but an arrow needs one. */
err_t walk_member(struct walk *walk, const char *name, bool is_arrow);
err_t walk_index(struct walk *walk, int64_t index);
err_t walk_dereference(struct walk *walk);
/* Fills in all of @value but its name. @longest_array is the engine's. */
err_t walk_finish(struct walk *walk, const struct type_suffix *suffix, unsigned int longest_array,
		  struct value *value);
