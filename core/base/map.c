// SPDX-License-Identifier: LGPL-2.1-or-later
/* Open addressing with linear probing. The table grows fourfold when it is two thirds full. */
#include "base/map.h"

#include "base/text.h"

struct map_slot {
	uint64_t number; /* the key, or its hash */
	const char *key; /* NULL in a free slot */
	void *value;
};

/* A pointer that is not NULL: the key of each slot in a map of numbers, and the value in a set. */
static const char placeholder[] = "";

#define EMPTY_HASH 0xcbf29ce484222325

static inline uint64_t hash_one_more(uint64_t hash, char byte)
{
	return (hash ^ (unsigned char)byte) * 0x100000001b3;
}

uint64_t stable_hash(const char *string)
{
	uint64_t hash = EMPTY_HASH;

	for (; *string; string++)
		hash = hash_one_more(hash, *string);
	return hash;
}

uint64_t stable_hash_of_bytes(const char *bytes, size_t count)
{
	uint64_t hash = EMPTY_HASH;

	for (size_t i = 0; i < count; i++)
		hash = hash_one_more(hash, bytes[i]);
	return hash;
}

static size_t first_slot_index(const struct map *map, uint64_t number)
{
	return (spread(number) >> 32) & (map->room - 1);
}

/* The slot that holds the key, or else the free one where it belongs. */
static struct map_slot *find_slot(const struct map *map, uint64_t number, const char *key)
{
	for (size_t i = first_slot_index(map, number);; i = (i + 1) & (map->room - 1)) {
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
			*find_slot(map, old.slots[i].number, old.slots[i].key) = old.slots[i];
}

static void **find_or_add(struct arena *arena, struct map *map, uint64_t number, const char *key)
{
	struct map_slot *slot;

	if (3 * map->count >= 2 * map->room)
		grow(arena, map);
	slot = find_slot(map, number, key);
	if (!slot->key) {
		*slot = (struct map_slot){ number, key, NULL };
		map->count++;
	}
	return &slot->value;
}

void **map_place(struct arena *arena, struct map *map, const char *key)
{
	return find_or_add(arena, map, stable_hash(key), key);
}

void **map_place_number(struct arena *arena, struct map *map, uint64_t key)
{
	return find_or_add(arena, map, key, placeholder);
}

void *map_get(const struct map *map, const char *key)
{
	return map->count ? find_slot(map, stable_hash(key), key)->value : NULL;
}

void *map_get_number(const struct map *map, uint64_t key)
{
	return map->count ? find_slot(map, key, placeholder)->value : NULL;
}

void map_remove_number(struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? find_slot(map, key, placeholder) : NULL;

	if (!slot || !slot->key)
		return;
	*slot = (struct map_slot){};
	map->count--;
	/* A search stops at a free slot, so the keys that follow the new gap are inserted again. */
	for (size_t i = (slot - map->slots + 1) & (map->room - 1); map->slots[i].key;
	     i = (i + 1) & (map->room - 1)) {
		struct map_slot moved = map->slots[i];

		map->slots[i] = (struct map_slot){};
		*find_slot(map, moved.number, moved.key) = moved;
	}
}

static bool mark_as_member(void **value)
{
	bool is_new = !*value;

	if (is_new)
		*value = (void *)placeholder;
	return is_new;
}

bool set_add(struct arena *arena, struct map *set, const char *key)
{
	return mark_as_member(map_place(arena, set, key));
}

bool set_add_number(struct arena *arena, struct map *set, uint64_t key)
{
	return mark_as_member(map_place_number(arena, set, key));
}
