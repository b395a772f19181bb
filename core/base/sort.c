// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A radix sort, lowest byte first, that skips the bytes in which all keys agree. On a kernel's
 * functions, qsort() takes seven times the instructions.
 */
#include "base/sort.h"

#include <string.h>

void sort_by_key(struct arena *scratch, struct keyed_items *items)
{
	struct keyed_item *from = items->at, *to = arena_alloc(scratch, items->count, sizeof(*to));
	uint64_t varying = 0;

	vec_each(each, items)
		varying |= each->key ^ items->at[0].key;
	for (unsigned int shift = 0; shift < 64; shift += 8) {
		struct keyed_item *sorted = to;
		size_t starts[UINT8_MAX + 2] = {};

		if (!(uint8_t)(varying >> shift))
			continue;
		for (size_t i = 0; i < items->count; i++)
			starts[1 + (uint8_t)(from[i].key >> shift)]++;
		for (size_t digit = 1; digit <= UINT8_MAX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < items->count; i++)
			to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
		to = from;
		from = sorted;
	}
	if (from != items->at)
		memcpy(items->at, from, items->count * sizeof(*from));
}
