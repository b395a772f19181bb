// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/map.h"

#include "base/text.h"

struct map_slot {
	uint64_t number; /* the key, or its hash */
	const char *key; /* NULL in a free slot */
	void *value;
};

static const char numeric[] = "";

uint64_t stable_hash(const char *string)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *string; string++)
		hash = (hash ^ (unsigned char)*string) * 0x100000001b3;
	return hash;
}

static size_t home_of(const struct map *map, uint64_t number)
{
	return (number * 0x9e3779b97f4a7c15 >> 32) & (map->room - 1);
}

static struct map_slot *probe(const struct map *map, uint64_t number, const char *key)
{
	for (size_t i = home_of(map, number);; i = (i + 1) & (map->room - 1)) {
		struct map_slot *slot = &map->slots[i];

		if (!slot->key ||
		    (slot->number == number && (slot->key == key || equal(slot->key, key))))
			return slot;
	}
}

static void grow(struct arena *arena, struct map *map)
{
	struct map old = *map;
	size_t room = old.room ? 4 * old.room : 16;

	map->slots = arena_alloc(arena, room, sizeof(*map->slots));
	map->room = room;
	for (size_t i = 0; i < old.room; i++)
		if (old.slots[i].key)
			*probe(map, old.slots[i].number, old.slots[i].key) = old.slots[i];
}

static void **place(struct arena *arena, struct map *map, uint64_t number, const char *key)
{
	struct map_slot *slot;

	if (3 * map->count >= 2 * map->room)
		grow(arena, map);
	slot = probe(map, number, key);
	if (!slot->key) {
		*slot = (struct map_slot){ number, key, NULL };
		map->count++;
	}
	return &slot->value;
}

void **map_place(struct arena *arena, struct map *map, const char *key)
{
	return place(arena, map, stable_hash(key), key);
}

void **map_place_number(struct arena *arena, struct map *map, uint64_t key)
{
	return place(arena, map, key, numeric);
}

void *map_get(const struct map *map, const char *key)
{
	return map->count ? probe(map, stable_hash(key), key)->value : NULL;
}

void *map_get_number(const struct map *map, uint64_t key)
{
	return map->count ? probe(map, key, numeric)->value : NULL;
}

void map_remove_number(struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? probe(map, key, numeric) : NULL;

	if (!slot || !slot->key)
		return;
	*slot = (struct map_slot){};
	map->count--;
	/* Whatever had probed past the hole must find its place again. */
	for (size_t i = (slot - map->slots + 1) & (map->room - 1); map->slots[i].key;
	     i = (i + 1) & (map->room - 1)) {
		struct map_slot moved = map->slots[i];

		map->slots[i] = (struct map_slot){};
		*probe(map, moved.number, moved.key) = moved;
	}
}

static bool mark(void **value)
{
	bool is_new = !*value;

	if (is_new)
		*value = (void *)numeric;
	return is_new;
}

bool set_add(struct arena *arena, struct map *set, const char *key)
{
	return mark(map_place(arena, set, key));
}

bool set_add_number(struct arena *arena, struct map *set, uint64_t key)
{
	return mark(map_place_number(arena, set, key));
}
