/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A type taken apart into its scalars, which is all that calling conventions ask about. */
#pragma once

#include "model/type.h"

/* No convention puts more than this in registers. */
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
	uint64_t widest;	   /* the size of the widest scalar */
	uint64_t member_alignment; /* the largest that the source asks for within it, or 0 */
	bool has_more;		   /* than there is room for in scalars */
	bool has_vector, has_union, has_bitfield, has_empty_member;
	bool has_array, has_long_array; /* a long one has more than one element */
	bool is_misaligned;		/* a member's place shows that it is packed */
	bool may_be_nontrivial;		/* so that C++ would pass it by hidden reference */
	bool is_unknown;
};

void layout_of(const struct type *type, struct layout *layout);
/* How many floats or vectors it has, if they are alike, fill it and are at most @most. Else 0. */
size_t homogeneous_count(const struct layout *layout, size_t most);

static inline uint64_t round_up_to(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}
