// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Small allocations are cut one after another from a shared chunk. A large one gets a malloc()
 * block of its own, so that a growing array can be passed to realloc(). Allocations have no header:
 * the size alone tells arena_resize() which of the two kinds it has been given.
 */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

/* For tests each allocation is its own block, so that overruns are seen and any one can fail. */
#if defined(__SANITIZE_ADDRESS__) || defined(SEPARATE_ALLOCATIONS) || \
	defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define LARGEST_SHARED ((size_t)0)
#else
#define LARGEST_SHARED ((size_t)4096)
#endif
#define CHUNK_SIZE ((size_t)32768)
#define ALIGNMENT ((size_t)8)

struct block {
	LIST_ENTRY(block) link;
	char bytes[];
};

/*
 * Something to release when the arena ends. If release is set, it is called on the resource. If
 * only resource is, that is a mapping of size bytes. Otherwise fd is to be closed.
 */
struct deferred {
	struct deferred *earlier;
	void (*release)(void *);
	void *resource;
	size_t size;
	int fd;
};

struct arena {
	LIST_HEAD(, block) blocks;
	LIST_HEAD(, arena) children;
	LIST_ENTRY(arena) sibling;
	bool has_parent;
	struct deferred *deferred;
	char *chunk; /* the block that small allocations now come from, or NULL */
	size_t chunk_used;
};

struct arena *arena_new(void)
{
	struct arena *arena = calloc(1, sizeof(*arena));

	if (!arena)
		out_of_memory();
	return arena;
}

struct arena *arena_child(struct arena *parent)
{
	struct arena *arena = arena_new();

	arena->has_parent = true;
	LIST_INSERT_HEAD(&parent->children, arena, sibling);
	return arena;
}

static void release_deferred(const struct deferred *deferred)
{
	if (deferred->release)
		deferred->release(deferred->resource);
	else if (deferred->resource)
		munmap(deferred->resource, deferred->size);
	else
		close(deferred->fd);
}

void arena_reset(struct arena *arena)
{
	for (struct deferred *each; (each = arena->deferred); free(each)) {
		arena->deferred = each->earlier;
		release_deferred(each);
	}
	for (struct arena *child = LIST_FIRST(&arena->children), *next; child; child = next) {
		next = LIST_NEXT(child, sibling);
		arena_free(child);
	}
	for (struct block *block = LIST_FIRST(&arena->blocks), *next; block; block = next) {
		next = LIST_NEXT(block, link);
		free(block);
	}
	LIST_INIT(&arena->blocks);
	arena->chunk = NULL;
}

void arena_free(struct arena *arena)
{
	if (!arena)
		return;
	arena_reset(arena);
	if (arena->has_parent)
		LIST_REMOVE(arena, sibling);
	free(arena);
}

void arena_free_scoped(void *arena)
{
	arena_free(arena);
}

static void *new_block(struct arena *arena, size_t size, bool zeroed)
{
	struct block *block = NULL;

	if (size < SIZE_MAX / 2)
		block = zeroed ? calloc(1, sizeof(*block) + size) : malloc(sizeof(*block) + size);
	if (!block)
		out_of_memory();
	LIST_INSERT_HEAD(&arena->blocks, block, link);
	return block->bytes;
}

static void *take_from_chunk(struct arena *arena, size_t size)
{
	size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
	if (!arena->chunk || size > CHUNK_SIZE - arena->chunk_used) {
		arena->chunk = new_block(arena, CHUNK_SIZE, false);
		arena->chunk_used = 0;
	}
	arena->chunk_used += size;
	return arena->chunk + arena->chunk_used - size;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		out_of_memory();
	if (size > LARGEST_SHARED)
		return new_block(arena, size, true);
	return memset(take_from_chunk(arena, size), 0, size);
}

void *arena_resize(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
	struct block *block, *moved;

	if (!old || old_size <= LARGEST_SHARED) {
		void *new = new_size > LARGEST_SHARED ? new_block(arena, new_size, false)
						      : take_from_chunk(arena, new_size);

		return old ? memcpy(new, old, MINIMUM(old_size, new_size)) : new;
	}
	/* realloc() may move the list's link, so the block leaves the list for the call. */
	block = (struct block *)old - 1;
	LIST_REMOVE(block, link);
	moved = new_size < SIZE_MAX / 2 ? realloc(block, sizeof(*block) + new_size) : NULL;
	if (moved)
		block = moved;
	LIST_INSERT_HEAD(&arena->blocks, block, link);
	if (!moved)
		out_of_memory();
	return block->bytes;
}

/* It came with Linux 5.14 and glibc 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

void prefault(void *start, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), before = -(uintptr_t)start & (page - 1);

	if (size > before + 8 * page)
		madvise((char *)start + before, (size - before) & -page, MADV_POPULATE_WRITE);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_resize(arena, NULL, 0, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

static void defer(struct arena *arena, struct deferred deferred)
{
	struct deferred *kept = malloc(sizeof(*kept));

	if (!kept) {
		release_deferred(&deferred);
		out_of_memory();
	}
	*kept = deferred;
	kept->earlier = arena->deferred;
	arena->deferred = kept;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource)
{
	defer(arena, (struct deferred){ .release = release, .resource = resource });
}

void arena_own_mapping(struct arena *arena, void *start, size_t size)
{
	defer(arena, (struct deferred){ .resource = start, .size = size });
}

void arena_own_fd(struct arena *arena, int fd)
{
	defer(arena, (struct deferred){ .fd = fd });
}
