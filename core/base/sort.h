/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/vec.h"

struct keyed_item {
	uint64_t key;
	const void *item;
};

struct keyed_items VEC(struct keyed_item);

/* Stable. For large arrays; @scratch gets a second one of the same size. */
void sort_by_key(struct arena *scratch, struct keyed_items *items);
