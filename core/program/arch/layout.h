/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A type taken apart into its scalars, which is all that calling conventions ask about. For
 * example, struct { float x[2]; char *p; } is two floats and a pointer, at bits 0, 32 and 64.
 */
#pragma once

#include "model/type.h"

/* No calling convention passes a type with more scalars than this in registers. */
#define MOST_SCALARS 32

enum scalar_kind {
	SCALAR_INTEGER,
	SCALAR_POINTER,
	SCALAR_FLOAT, /* a complex number is two of these */
	SCALAR_VECTOR,
};

struct scalar {
	enum scalar_kind kind;
	uint64_t bit_offset, bit_size;
};

struct layout {
	const struct type *type;
	struct scalar scalars[MOST_SCALARS];
	size_t count, float_count;
	uint64_t widest;	   /* the size of the widest scalar, in bytes */
	uint64_t member_alignment; /* the largest that the source asks for within it, or 0 */
	bool has_more;		   /* some scalars did not fit in the array */
	bool has_vector, has_union, has_bitfield, has_empty_member;
	bool has_array, has_long_array; /* a long one has more than one element */
	bool is_misaligned;		/* a scalar is not at a multiple of its size */
	bool may_be_nontrivial;		/* so that C++ would pass it by hidden reference */
	bool is_unknown;		/* it could not be taken apart, so the rest is unreliable */
};

void layout_of(const struct type *type, struct layout *layout);
/*
 * The number of elements of a homogeneous aggregate, as the ABIs call a type that is filled by
 * floats or vectors of one size. 0 if the type is not one, or has more than @most elements.
 */
size_t homogeneous_count(const struct layout *layout, size_t most);

/* An alignment of 0 is none. */
static inline uint64_t round_up_to(uint64_t size, uint64_t alignment)
{
	return alignment ? (size + alignment - 1) / alignment * alignment : size;
}
