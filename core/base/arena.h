/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Memory and other resources that end together.
 *
 * Allocation never returns NULL: exhaustion unwinds, as base/unwind.h describes.
 */
#pragma once

#include "base/unwind.h"

struct arena;

struct arena *arena_new(void);
/* An arena that ends with @parent at the latest. */
struct arena *arena_child(struct arena *parent);
void arena_free(struct arena *arena);
/* Ends everything in the arena, which stays usable. */
void arena_reset(struct arena *arena);

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* Like realloc(): the new part is not zeroed. @old came from arena_resize(), or is NULL. */
void *arena_resize(struct arena *arena, void *old, size_t old_size, size_t new_size)
	__attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Calls release(resource) when the arena ends, latest first; or at once, if memory has run out. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);
void arena_own_fd(struct arena *arena, int fd);
void arena_own_mapping(struct arena *arena, void *start, size_t size);

#define arena_make(arena, type, ...) \
	((type *)arena_copy(arena, &(type){ __VA_ARGS__ }, sizeof(type)))

void arena_free_scoped(void *arena);
/* An arena that ends with the block. */
#define SCOPED_ARENA(name, value)     \
	struct arena *name = (value); \
	ON_SCOPE_EXIT(name, arena_free_scoped, name)
#define SCRATCH(name, parent) SCOPED_ARENA(name, arena_child(parent))
