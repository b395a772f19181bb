/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a variable is at one instruction: DWARF's "location description", after evaluation. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "model/expression.h"
#include "model/type.h"

enum location_kind {
	LOCATION_MISSING,  /* why */
	LOCATION_UNSTORED, /* in a part of the frame that the prologue has yet to fill */
	LOCATION_VALUE,	   /* expr is the value */
	LOCATION_MEMORY,   /* expr is the address */
	LOCATION_BYTES,	   /* the constant bytes */
	LOCATION_PIECES,   /* in memory order, none of them in pieces again */
};

#define WHY_UNSTORED "it lives in the stack frame, which is not filled in yet at this place"

struct piece;
struct pointee;

struct location {
	enum location_kind kind;
	const struct expr *expr;
	const char *why; /* completes "cannot record x: " */
	struct bytes bytes;
	struct VEC(struct piece) pieces;
	/* Of DWARF's implicit pointer, which is missing although what it points to is not. */
	struct pointee *pointee;
	/* It is a parameter of an inlined call, which may have assigned to it by this address. */
	bool may_be_changed;
	/* It is computed from a slot's address, which for anything else is a mistake of LLVM's. */
	bool must_be_pointer;
};

struct piece {
	struct location location;
	uint64_t bit_size;
};

struct pointee {
	struct location location; /* of the variable that is pointed into */
	uint64_t size;		  /* of that variable */
	int64_t offset;		  /* within it */
};

static inline struct location location_missing(const char *why)
{
	return (struct location){ .kind = LOCATION_MISSING, .why = why };
}

static inline struct location location_value(const struct expr *value)
{
	return (struct location){ .kind = LOCATION_VALUE, .expr = value };
}

static inline struct location location_memory(const struct expr *address)
{
	return (struct location){ .kind = LOCATION_MEMORY, .expr = address };
}

/* The word that is at a VALUE or MEMORY location. */
const struct expr *location_word(struct arena *arena, const struct location *location,
				 unsigned int word_size);

/*
 * The rules for compilers' quirks compare places: "it is said to be in rbx, but arrives in rdi".
 * A location is plain if it is such a place: a general register, a constant or an address in the
 * file, or what constant offsets and loads lead to from there, or some bits of one of those.
 * A formula or a vector register tells those rules nothing, just as a missing location does.
 */
bool location_is_plain(const struct location *location);
/* A plain VALUE or MEMORY location as base + offset, whichever bits it takes. Otherwise zeroes. */
struct sum location_sum(const struct location *location);
/* The register that is the base of that sum, or NO_REGISTER. */
int location_register(const struct location *location);
/* Likewise, but looking through loads. */
int location_root_register(const struct location *location);

/*
 * @location, now that it is known to be wrong because of @why. A formula is kept beside that
 * reason, in an opaque node, since an engine that cannot work it out has the more basic thing to
 * say.
 */
struct location location_overruled(struct arena *arena, struct location location, const char *why);

enum variable_kind {
	VARIABLE_PARAMETER,
	VARIABLE_LOCAL,
	VARIABLE_GLOBAL,
};

struct variable {
	const char *name; /* NULL for an unnamed parameter */
	enum variable_kind kind;
	const struct type *type;
	struct location location;
	/* Of a global that is only declared: the symbol table has its address under this name. */
	const char *symbol;
	const void *origin; /* its DIE, which tells namesakes apart */
};

struct variables VEC(struct variable);

/* A function's parameters in order, and its result. */
struct prototype {
	struct variables parameters;
	const struct type *result; /* in Go, the first */
	struct variables results;  /* in Go only */
	bool is_variadic;
};
