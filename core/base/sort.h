/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sorts large arrays by a 64-bit key, such as symbols by address. */
#pragma once

#include "base/vec.h"

struct keyed_item {
	uint64_t key;
	const void *item;
};

struct keyed_items VEC(struct keyed_item);

/* Ascending; items with equal keys keep their order. Takes a second array from @scratch. */
void sort_by_key(struct arena *scratch, struct keyed_items *items);
