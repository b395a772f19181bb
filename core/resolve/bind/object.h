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

#include "resolve/bind/scope.h"

/* A part of a variable, or of something that it points to. */
struct object {
	const struct type *type;
	struct location location;
	int64_t bit_offset;		/* within the location */
	unsigned int bit_size;		/* of a bitfield; else 0 */
	uint64_t whole_size;		/* of what the location holds, in bytes */
	bool is_user;			/* it is in user memory, and the site is in the kernel */
	bool may_be_null, is_unchecked; /* of the pointer that led to it, as in struct expr */
};

struct walk {
	const struct scope *scope;
	struct arena *arena;
	struct machine machine;
	struct object object;
	bool trusts_pointers;
};

struct walk walk_start(const struct scope *scope, const struct type *type,
		       struct location location);
/* These two cannot fail: a member that is known to be there, and an object at an address. */
struct walk walk_into(struct walk walk, const struct member *member);
struct walk walk_at(struct walk walk, const struct type *type, const struct expr *address);

/* A dot follows a pointer too, but an arrow needs one. Both follow a smart pointer. */
err_t walk_member(struct walk *walk, const char *name, bool is_arrow);
/* Into an array, a pointer, a tuple, or a language's own string or sequence. */
err_t walk_index(struct walk *walk, int64_t index);
err_t walk_computed_index(struct walk *walk, const struct expr *index);
/* C's unary *, for whatever can be followed. */
err_t walk_indirection(struct walk *walk);
/* The object must be a pointer or a reference. */
err_t walk_dereference(struct walk *walk);
/* Follows C++'s references and Rust's, and does nothing for any other object. */
err_t walk_past_references(struct walk *walk);

const struct expr *element_address(struct arena *arena, const struct expr *first,
				   const struct expr *index, uint64_t size);
