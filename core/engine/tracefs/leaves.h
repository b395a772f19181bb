/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside tracefs/: what the kernel must record at one site for its values to be worked out later.
 *
 * The kernel cannot look at one value to decide on the next read. So every read that may be needed
 * is made: as many bytes of a string as the limit allows, and the fields of each variant.
 */
#pragma once

#include "engine/tracefs/fetch.h"

enum leaf_kind {
	LEAF_WORD,    /* a register, or the like */
	LEAF_LOAD,    /* one number in memory, or a short array of them */
	LEAF_STRETCH, /* of memory, of any size */
	LEAF_WITNESS, /* see model/snapshot.h */
};

struct leaf {
	enum leaf_kind kind;
	const char *name;	 /* what a reader without the plugin sees; not yet made unique */
	const struct expr *expr; /* for memory, the load of its first byte */
	uint64_t size;
	/* Only a leaf that is surely the member it is named after has that member's type. */
	struct storage storage;
	struct display display;
};

struct leaves VEC(struct leaf);

struct gatherer {
	struct arena *arena;
	const struct abilities *abilities;
	const struct site *site;
	uint32_t
		limit; /* for the bytes of one string or sequence; the shape may have a lower one */
	bool is_compact; /* neighbouring members become one stretch, without names of their own */

	struct leaves leaves; /* each after those that its address needs */
	struct VEC(struct doubt) doubts;
	const char *value_name;
	/* Of the last shape: why a part of it cannot be had, and which; or NULL. */
	const char *problem, *problem_part;
};

/*
 * Adds the leaves of a value. In @kept, the parts that cannot be had have become unavailable. Fails
 * if that is all of them.
 */
err_t gather_leaves(struct gatherer *gatherer, const char *name, const struct shape *shape,
		    struct shape *kept);
/* After the last value: adds what may show whether reads through wild pointers failed. */
void gather_evidence(struct gatherer *gatherer);
/* The same load, @distance bytes further on. */
const struct expr *load_beside(struct arena *arena, const struct expr *load, int64_t distance);
