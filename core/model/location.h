/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a value is at one instruction. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "model/type.h"

/* ((base + addend) >> shift), cut to its low bits. Without a base, the constant addend. */
struct operand {
	const struct fetch *base;
	int64_t addend;
	unsigned int shift;
	unsigned int bits; /* 0 for all */
};

enum location_kind {
	LOCATION_MISSING,  /* why */
	LOCATION_UNSTORED, /* in a part of the frame that the prologue has yet to fill */
	LOCATION_VALUE,	   /* operand is the value */
	LOCATION_MEMORY,   /* operand is the address */
	LOCATION_BYTES,	   /* the constant bytes */
	LOCATION_PIECES,
};

struct piece;

struct location {
	enum location_kind kind;
	struct operand operand;
	const char *why; /* completes "cannot record x: " */
	struct bytes bytes;
	struct VEC(struct piece) pieces;
	bool may_be_changed; /* a parameter's, by the function, before the place that stands for its
				entry */
};

struct piece {
	struct location location;
	uint64_t bit_size;
};

static inline struct location location_missing(const char *why)
{
	return (struct location){ .kind = LOCATION_MISSING, .why = why };
}

static inline struct location location_of(enum location_kind kind, const struct fetch *base,
					  int64_t addend)
{
	return (struct location){ .kind = kind, .operand = { .base = base, .addend = addend } };
}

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
	const char
		*symbol; /* of a global that is only declared: the symbol table has its address */
	const void *origin; /* its source's own handle */
};

struct variables VEC(struct variable);

/* A function's parameters in order, and its result. */
struct prototype {
	struct variables parameters;
	const struct type *result; /* in Go, the first */
	struct variables results;  /* in Go only */
	bool is_variadic;
};
