/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The two ways to name a place in an ELF file, by address and by offset, and ranges of addresses.
 */
#pragma once

#include "base/vec.h"

/* A link-time address, as nm prints it. */
typedef uint64_t vaddr_t;

/*
 * A distance from the start of a file. It is a struct so that the compiler rejects one that is
 * passed for a vaddr_t. binary_offset_of() and binary_address_of() convert between the two.
 */
struct file_offset {
	uint64_t bytes;
};

struct range {
	vaddr_t start, end; /* end is the first address past the range */
};

struct ranges VEC(struct range);

static inline bool ranges_contain(const struct ranges *ranges, vaddr_t address)
{
	return vec_find(range, ranges, address >= range->start && address < range->end);
}
