/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small macros and integer helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* Has the compiler check a format, which is parameter number @at, counting from 1. */
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define UNUSED __attribute__((unused))

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, as qsort() wants it. Unlike a subtraction, it cannot overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t low_bits(uint64_t value, unsigned int bits)
{
	return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

/* Takes the low @bits of @value as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned int bits)
{
	if (!bits || bits >= 64)
		return (int64_t)value;
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Offsets from a file may be anything, and signed overflow is undefined. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}
