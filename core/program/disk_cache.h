/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Keeps on disk what is slow to derive from a file, such as its expanded DWARF. It is never needed:
 * no call here fails, and a part that is missing or damaged is simply derived again. It has nothing
 * to do with the cache of resolved probes in notes/.
 */
#pragma once

#include <sys/stat.h>

#include "base/context.h"
#include "base/reader.h"

/* What is kept for one source. It is made up of parts, which the caller names. */
struct disk_cache;

/*
 * NULL if the session has no cache, or its folder is not ours alone. @identity is a line of text
 * that changes whenever the source does. @build_id may be NULL.
 */
struct disk_cache *disk_cache_open(const struct context *context, const char *build_id,
				   const char *identity);
/* The identity of a file, which its owner cannot give to another. */
const char *file_identity(struct arena *arena, const struct stat *status);

/* A part, read-only and for as long as @arena lasts. Empty if there is none. */
struct bytes disk_cache_read(const struct disk_cache *cache, struct arena *arena, const char *part);
/*
 * Maps a part of just that size, read-only, over @place, which must start a page. False if there is
 * none. Any thread may call this.
 */
bool disk_cache_map(const struct disk_cache *cache, const char *part, struct bytes place);

/* Removes the least recently used parts until @size more bytes fit. False if they never would. */
bool disk_cache_make_room(const struct disk_cache *cache, size_t size);
/* Call it only after disk_cache_make_room(). Any thread may call this. */
void disk_cache_write(const struct disk_cache *cache, const char *part, struct bytes content);
/* The same, and then it maps the part over @content, to free that memory. False if it has not. */
bool disk_cache_move(const struct disk_cache *cache, const char *part, struct bytes content);

/* For a part whose size the caller knows. These make room by themselves, and @cache may be NULL. */
bool disk_cache_get_value(const struct disk_cache *cache, const char *part, void *value,
			  size_t size);
void disk_cache_put_value(const struct disk_cache *cache, const char *part, const void *value,
			  size_t size);
