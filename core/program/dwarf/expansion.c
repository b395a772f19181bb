// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A large server has hundreds of MiB of compressed DWARF, and expanding that is most of a query's
 * time. So what has been expanded goes into the disk cache, and a later query maps it from there.
 *
 * The first query should not pay for this. A zlib stream cannot be shared between threads, and so
 * while one thread expands .debug_info, the others have time to spare:
 *
 *	thread 1    expand .debug_info ................................ | store .debug_info
 *	thread 2    fault its pages in | expand and store the others    | store .debug_info
 *
 * A section is stored in slices, which lets several threads write it and check it.
 */
#include "program/dwarf/expansion.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/parallel.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define LARGE_SECTION ((size_t)32 << 20)
/* A smaller section is expanded as quickly as a file is opened and mapped. */
#define SMALLEST_CACHED ((size_t)32 << 10)

struct slice {
	struct pending_section *pending;
	struct bytes bytes;
	char name[32];
	bool is_mapped;	 /* from the disk cache */
	bool is_offered; /* to the disk cache, whether or not that has taken it */
};

struct slices VEC(struct slice);

struct expansion {
	const struct dwarf_image *image;
	enum image_part part;
	struct VEC(struct pending_section *) sections; /* those that may be expanded now */
	struct slices slices;
	atomic_bool is_first_done;
};

/* Huge pages spare thousands of faults as a section is inflated. */
static uint8_t *map_zeroes(void *place, size_t size)
{
	uint8_t *start = mmap(place, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);

	if (start == MAP_FAILED)
		out_of_memory();
	madvise(start, size, MADV_HUGEPAGE);
	return start;
}

uint8_t *map_room_for_sections(struct arena *arena, size_t size)
{
	uint8_t *start = map_zeroes(NULL, size);

	arena_own_mapping(arena, start, size);
	return start;
}

static bool is_large(const struct pending_section *pending)
{
	return pending->packed.size > LARGE_SECTION;
}

/* Only for a mapping of a file that has not been written to, whose pages come back as they were. */
static void release_pages(struct bytes bytes)
{
	uintptr_t start = (uintptr_t)bytes.at & -HUGE_PAGE;
	uintptr_t end = (uintptr_t)(bytes.at + bytes.size) & -HUGE_PAGE;

	start += start < (uintptr_t)bytes.at ? HUGE_PAGE : 0;
	if (start < end)
		madvise((uint8_t *)bytes.at + (start - (uintptr_t)bytes.at), end - start,
			MADV_DONTNEED);
}

void release_passed_pages(const struct dwarf_image *image, struct bytes passed)
{
	vec_each(pending, &image->pending) {
		size_t offset = (uintptr_t)passed.at - (uintptr_t)pending->place;
		size_t behind = MINIMUM((uintptr_t)passed.at % HUGE_PAGE, offset);

		if (pending->is_cached && is_large(pending) && offset < pending->packed.size)
			release_pages((struct bytes){ passed.at - behind, behind + passed.size });
	}
}

static void add_slices(struct arena *arena, struct slices *slices, struct pending_section *pending)
{
	size_t size = pending->packed.size;
	size_t step = is_large(pending) ? LARGE_SECTION / 2 : HUGE_PAGE;

	if (!pending->packed.compression || size < SMALLEST_CACHED)
		return;
	for (size_t at = 0; at < size; at += step) {
		struct slice slice = { .pending = pending,
				       .bytes = { pending->place + at, MINIMUM(step, size - at) } };

		snprintf(slice.name, sizeof(slice.name), "%s.%zu",
			 strstr(pending->section->name, "debug_"), at / step);
		vec_push(arena, slices, slice);
	}
}

static size_t size_of_slices(const struct slices *slices)
{
	size_t size = 0;

	vec_each(slice, slices)
		size += slice->bytes.size;
	return size;
}

/* Copying and checking are faster than the work that threads_for() has in mind. */
static size_t threads_for_slices(const struct slices *slices)
{
	return threads_for(size_of_slices(slices) / 2);
}

/* Runs in any thread. */
static void map_slice(UNUSED struct arena *thread_arena, size_t index, void *data)
{
	const struct expansion *expansion = data;
	struct slice *slice = &expansion->slices.at[index];

	slice->is_mapped = disk_cache_map(expansion->image->cache, slice->name, slice->bytes);
}

static bool is_all_mapped(const struct slices *slices, const struct pending_section *pending)
{
	return vec_find(slice, slices, slice->pending == pending) &&
	       !vec_find(slice, slices, slice->pending == pending && !slice->is_mapped);
}

static void map_cached_sections(struct dwarf_image *image, enum image_part part)
{
	SCRATCH(scratch, image->file->context->arena);
	struct expansion expansion = { .image = image };
	const struct slices *slices = &expansion.slices;

	vec_each(pending, &image->pending)
		if (pending->part == part && !pending->is_expanded)
			add_slices(scratch, &expansion.slices, pending);
	run_pieces(scratch, threads_for_slices(slices), slices->count, map_slice, &expansion);
	vec_each(pending, &image->pending) {
		if (is_all_mapped(slices, pending))
			pending->is_expanded = pending->is_cached = pending->was_cached = true;
		else if (vec_find(slice, slices, slice->pending == pending && slice->is_mapped))
			map_zeroes(pending->place, pending->packed.size);
	}
}

/*
 * Runs in any thread. The memory that a large section gives up serves for the next slice's file, so
 * that the machine never holds it all twice.
 */
static void store_slice(UNUSED struct arena *thread_arena, size_t index, void *data)
{
	const struct expansion *expansion = data;
	const struct disk_cache *cache = expansion->image->cache;
	struct slice *slice = &expansion->slices.at[index];

	if (slice->is_offered || !slice->pending->is_expanded || slice->pending->is_damaged)
		return;
	slice->is_offered = true;
	if (is_large(slice->pending))
		slice->is_mapped = disk_cache_move(cache, slice->name, slice->bytes);
	else
		disk_cache_write(cache, slice->name, slice->bytes);
}

static void expand(const struct binary *file, struct pending_section *pending)
{
	pending->is_damaged = !section_expand(&pending->packed, pending->place);
	pending->is_expanded = true;
	if (file->is_mapped)
		release_pages(pending->packed.bytes);
}

/*
 * Runs in any thread. Piece 0 is the first section, piece 1 prepares its memory, and the rest are
 * the other sections. One of another part is expanded only if it can be done before the first is.
 */
static void expand_piece(struct arena *thread_arena, size_t index, void *data)
{
	struct expansion *expansion = data;
	struct pending_section *first = expansion->sections.at[0];
	struct pending_section *pending = expansion->sections.at[index - !!index];

	if (index == 1) {
		if (!expansion->is_first_done)
			prefault(first->place, first->packed.size);
		return;
	}
	if (pending->part != expansion->part && expansion->is_first_done)
		return;
	expand(expansion->image->file, pending);
	if (!index)
		expansion->is_first_done = true;
	vec_each(slice, &expansion->slices)
		if (slice->pending == pending && !expansion->is_first_done)
			store_slice(thread_arena, slice - expansion->slices.at, expansion);
}

void expand_sections(struct dwarf_image *image, enum image_part part)
{
	const struct context *context = image->file->context;
	const struct pending_section *info = image->pending.at;
	struct expansion expansion = { .image = image, .part = part };
	SCRATCH(scratch, context->arena);

	report_progress(context, READING_DWARF, 0, 0);
	if (image->cache)
		map_cached_sections(image, part);
	vec_each(pending, &image->pending) {
		if (pending->is_expanded ||
		    (pending->part != part &&
		     (info->is_expanded || pending->packed.size >= info->packed.size / 3)))
			continue;
		vec_push(scratch, &expansion.sections, pending);
		if (image->cache)
			add_slices(scratch, &expansion.slices, pending);
	}
	if (!expansion.sections.count)
		return;
	if (expansion.slices.count &&
	    !disk_cache_make_room(image->cache, size_of_slices(&expansion.slices)))
		expansion.slices.count = 0;
	run_pieces(scratch, threads_for(expansion.sections.at[0]->packed.size),
		   expansion.sections.count + 1, expand_piece, &expansion);
	run_pieces(scratch, threads_for_slices(&expansion.slices), expansion.slices.count,
		   store_slice, &expansion);
	vec_each(pending, &expansion.sections)
		(*pending)->is_cached = is_all_mapped(&expansion.slices, *pending);
}
