/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A hash map in an arena, keyed by strings or by numbers, but not both. Zeroed means empty. */
#pragma once

#include "base/arena.h"

struct map {
	struct map_slot *slots;
	size_t count, room;
};

/*
 * The place of the key's value, NULL at first; valid until the next insertion.
 * Keys are not copied.
 */
void **map_place(struct arena *arena, struct map *map, const char *key);
void **map_place_number(struct arena *arena, struct map *map, uint64_t key);
void *map_get(const struct map *map, const char *key);
void *map_get_number(const struct map *map, uint64_t key);
void map_remove_number(struct map *map, uint64_t key);

/* The map as a set: whether the key was new. */
bool set_add(struct arena *arena, struct map *set, const char *key);
bool set_add_number(struct arena *arena, struct map *set, uint64_t key);

/* FNV-1a. Event names and the files of notes depend on its values. */
uint64_t stable_hash(const char *string);
