/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A formula says how the values that were asked for are made from the fields of an event.
 *
 * The kernel cannot compute, and knows no structs. So for such a value it records the leaves, the
 * registers and stretches of memory that the value is made from. For a Go string in rax and rbx:
 *
 *	fields		0: key_at=%ax:x64   1: key_len=%bx:x64   2: key_data=+0(%ax):x64[32]
 *	memory		field 2 is what was at recorded(0)
 *	values		key is text at recorded(0), of length recorded(1)
 *
 * Its expressions have no registers, only recorded numbers and loads from the recorded memory.
 */
#pragma once

#include "model/shape.h"

struct formula_value {
	const char *name;
	const struct shape *shape; /* NULL if the value is simply a field */
	size_t field;		   /* in that case */
};

/* A field that is a copy of memory. One that is a string is a witness: see model/snapshot.h. */
struct formula_memory {
	size_t field;
	const struct expr *address;
};

struct formula {
	struct VEC(struct formula_value) values;
	struct VEC(struct formula_memory) memory;
};

/*
 * The kernel can read a global without recording its address. A formula then gives it a made-up
 * one, in a range in which no real memory lies.
 */
#define STATIC_ADDRESSES (UINT64_C(0x5d) << 56)

static inline bool is_static_address(uint64_t address)
{
	return address >> 56 == STATIC_ADDRESSES >> 56;
}

bool formula_equal(const struct formula *a, const struct formula *b);
