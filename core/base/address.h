/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/vec.h"

/* A link-time address, as nm prints it. */
typedef uint64_t vaddr_t;

/* A struct, so that the compiler keeps the two apart. program/elf/binary.c converts them. */
struct file_offset {
	uint64_t bytes;
};

struct range {
	vaddr_t start, end;
};

struct ranges VEC(struct range);

static inline bool ranges_contain(const struct ranges *ranges, vaddr_t address)
{
	return vec_find(range, ranges, address >= range->start && address < range->end);
}
