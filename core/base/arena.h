/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Arenas: memory, descriptors and other resources that are all released together.
 *
 * Nothing in an arena is freed by itself. A function takes the arena that its result must live in,
 * and puts its temporary data in a SCRATCH() arena, which ends when the function returns. An arena
 * must not be used by two threads at once.
 *
 * Allocation never returns NULL: running out of memory bails out, as base/exhaustion.h describes.
 */
#pragma once

#include "base/exhaustion.h"

struct arena;

struct arena *arena_new(void);
/* An arena that ends with @parent at the latest. */
struct arena *arena_child(struct arena *parent);
/* Releases the deferred resources, then the child arenas, then the memory. @arena may be NULL. */
void arena_free(struct arena *arena);
/* Ends everything in the arena, which stays usable. */
void arena_reset(struct arena *arena);

/* Like calloc(), but aligned to only 8 bytes. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* Like realloc(): the new part is not zeroed. @old came from arena_resize(), or is NULL. */
void *arena_resize(struct arena *arena, void *old, size_t old_size, size_t new_size)
	__attribute__((returns_nonnull));
/* Only for speed: gets the pages of memory that is about to be filled in one go, and not singly. */
void prefault(void *start, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);

/*
 * Calls release(resource) when the arena ends; what was deferred last is released first. If there
 * is no memory to record the request, the resource is released at once, so it never leaks.
 */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);
/* The same with close() and munmap(). */
void arena_own_fd(struct arena *arena, int fd);
void arena_own_mapping(struct arena *arena, void *start, size_t size);

/* Allocates one @type and initialises it: arena_make(arena, struct range, .end = 8). */
#define arena_make(arena, type, ...) \
	((type *)arena_copy(arena, &(type){ __VA_ARGS__ }, sizeof(type)))

/* arena_free(), with the signature that ON_SCOPE_EXIT() needs. */
void arena_free_scoped(void *arena);
/* Declares the variable @name for the arena @value, which is freed at the end of the block. */
#define SCOPED_ARENA(name, value)     \
	struct arena *name = (value); \
	ON_SCOPE_EXIT(name, arena_free_scoped, name)
/* Declares an arena for temporary data, which is freed at the end of the block. */
#define SCRATCH(name, parent) SCOPED_ARENA(name, arena_child(parent))
