// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/fetch.h"

#include "base/text.h"

const struct fetch fetch_link_base = { .kind = FETCH_LINK_BASE };

const struct fetch *fetch_register(struct arena *arena, const char *name)
{
	return arena_make(arena, struct fetch, .kind = FETCH_REGISTER, .name = name);
}

const struct fetch *fetch_constant(struct arena *arena, int64_t number)
{
	return arena_make(arena, struct fetch, .kind = FETCH_CONSTANT, .number = number);
}

const struct fetch *fetch_memory(struct arena *arena, const struct fetch *base, int64_t offset)
{
	if (!base)
		base = fetch_constant(arena, 0);
	return arena_make(arena, struct fetch, .kind = FETCH_MEMORY, .base = base,
			  .number = offset);
}

const struct fetch *fetch_after_move(struct arena *arena, const struct fetch *fetch,
				     int64_t distance)
{
	struct fetch moved = *fetch;

	if (!fetch->base)
		return fetch;
	if (fetch->base->kind == FETCH_PLACE)
		moved.number = wrapping_add(moved.number, -distance);
	moved.base = fetch_after_move(arena, fetch->base, distance);
	return arena_copy(arena, &moved, sizeof(moved));
}

const struct fetch *fetch_root(const struct fetch *fetch)
{
	while (fetch->base)
		fetch = fetch->base;
	return fetch;
}

bool is_same_display(const struct display *a, const struct display *b)
{
	size_t same = 0;

	while (same < MINIMUM(a->enumerators.count, b->enumerators.count) &&
	       a->enumerators.at[same].value == b->enumerators.at[same].value &&
	       equal(a->enumerators.at[same].name, b->enumerators.at[same].name))
		same++;
	return a->kind == b->kind && a->bits == b->bits && a->length == b->length &&
	       a->is_signed == b->is_signed && same == a->enumerators.count &&
	       same == b->enumerators.count;
}
