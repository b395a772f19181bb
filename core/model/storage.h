/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a value is laid down in a record. These are the types of perf probe's ":TYPE". */
#pragma once

#include "base/text.h"

enum storage_kind {
	STORE_DEFAULT, /* not chosen yet */
	STORE_UNSIGNED,
	STORE_SIGNED,
	STORE_HEX,
	STORE_BITFIELD,
	STORE_STRING,
	STORE_USER_STRING,
	/* Pointers that the kernel itself turns into names: */
	STORE_SYMBOL,	   /* :symbol */
	STORE_SYMBOL_NAME, /* :symstr */
	STORE_DENTRY_NAME, /* :%pd */
	STORE_FILE_NAME,   /* :%pD */
};

struct storage {
	enum storage_kind kind;
	unsigned int size;		    /* in bytes; 0 where it is yet to be found */
	unsigned int bit_width, bit_offset; /* of a bitfield, within those bytes */
	unsigned int count;		    /* of an array; else 0 */
};

static inline bool is_string_storage(const struct storage *storage)
{
	return storage->kind == STORE_STRING || storage->kind == STORE_USER_STRING;
}

static inline bool is_named_by_kernel(const struct storage *storage)
{
	return storage->kind >= STORE_SYMBOL;
}

static inline bool is_storable_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

bool is_same_storage(const struct storage *a, const struct storage *b);
/* As it is written after the colon: "s32", "x8[4]", "b3@2/32". */
const char *storage_name(struct arena *arena, const struct storage *storage);
