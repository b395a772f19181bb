/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A hash map in an arena, keyed by strings or by numbers, but not both. A zeroed one is empty. */
#pragma once

#include "base/arena.h"

struct map {
	struct map_slot *slots;
	size_t count, room; /* keys, and slots; room is 0 or a power of two */
};

/*
 * Where the key's value is stored, after adding the key with the value NULL if it is new.
 * The pointer is valid until the map next changes. A string is not duplicated, and must
 * outlive the map.
 */
void **map_place(struct arena *arena, struct map *map, const char *key);
void **map_place_number(struct arena *arena, struct map *map, uint64_t key);
/* The key's value, or NULL if the key is absent. */
void *map_get(const struct map *map, const char *key);
void *map_get_number(const struct map *map, uint64_t key);
void map_remove_number(struct map *map, uint64_t key);

/* Multiplying by 2^64 over the golden ratio spreads out regular numbers, such as addresses. */
static inline uint64_t spread(uint64_t number)
{
	return number * UINT64_C(0x9e3779b97f4a7c15);
}

/* One key for two numbers. Other pairs have the same, but none that is at all like this one. */
static inline uint64_t pair_key(uint64_t first, uint64_t second)
{
	return spread(first) + second;
}

/* Use the map as a set: add the key, and return whether it was new. map_get() tests membership. */
bool set_add(struct arena *arena, struct map *set, const char *key);
bool set_add_number(struct arena *arena, struct map *set, uint64_t key);

/* FNV-1a. It must never change: event names and the files of notes depend on its values. */
uint64_t stable_hash(const char *string);
uint64_t stable_hash_of_bytes(const char *bytes, size_t count);
