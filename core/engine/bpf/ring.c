// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libbpf's reader maps all of a ring, twice over so that no record wraps. For the usual size that
 * made a trace's resident memory 70 MiB in place of 6, and took a tenth of a short trace's time.
 * This one maps only a window, which moves along with the reading.
 *
 * The kernel's layout is in Documentation/bpf/ringbuf.rst: a page with the consumer's position, a
 * page with the producer's, and then the data twice. The positions only ever grow.
 */
#include "engine/bpf/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include "engine/bpf/maps.h"

#define SMALLEST_WINDOW ((size_t)256 << 10)

struct ring {
	int fd;
	size_t size, page, largest;
	unsigned long *consumed;
	const unsigned long *produced;
	uint8_t *window;
	size_t window_start, window_size; /* within the data */
	uint8_t *copy;			  /* of the record that was taken last */
};

static err_t map_part(struct arena *arena, const struct ring *ring, size_t offset, size_t size,
		      void **at)
{
	*at = mmap(NULL, size, offset ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd,
		   (off_t)offset);
	if (*at == MAP_FAILED)
		return fail_errno("cannot map a BPF ring buffer");
	arena_own_mapping(arena, *at, size);
	return NULL;
}

err_t ring_open(struct arena *arena, size_t size, size_t largest, int *fd, struct ring **result)
{
	size_t page = sysconf(_SC_PAGESIZE);
	size_t window = MAXIMUM(SMALLEST_WINDOW, 2 * (largest / page + 2) * page);
	struct ring *ring = *result =
		arena_make(arena, struct ring, .size = size, .page = page, .largest = largest,
			   .window_size = window < size ? window : 2 * size,
			   .copy = arena_alloc(arena, 1, largest));

	TRY(map_create(arena, (struct map_shape){ .type = BPF_MAP_TYPE_RINGBUF, .entries = size },
		       &ring->fd));
	*fd = ring->fd;
	TRY(map_part(arena, ring, 0, page, (void **)&ring->consumed));
	TRY(map_part(arena, ring, page, page, (void **)&ring->produced));
	return map_part(arena, ring, 2 * page, ring->window_size, (void **)&ring->window);
}

/* The header at @position, with room behind it for any record. */
static const uint32_t *header_at(struct ring *ring, unsigned long position)
{
	size_t offset = position & (ring->size - 1);

	if (offset < ring->window_start ||
	    offset + BPF_RINGBUF_HDR_SZ + ring->largest > ring->window_start + ring->window_size) {
		size_t start = offset / ring->page * ring->page;

		/* A failure may have unmapped the old window, so that must not be used again. */
		ring->window_start = SIZE_MAX;
		if (mmap(ring->window, ring->window_size, PROT_READ, MAP_SHARED | MAP_FIXED,
			 ring->fd, (off_t)(2 * ring->page + start)) == MAP_FAILED)
			out_of_memory();
		ring->window_start = start;
	}
	return (const uint32_t *)(ring->window + (offset - ring->window_start));
}

struct bytes ring_take(struct ring *ring)
{
	for (unsigned long position = *ring->consumed;
	     position != __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);) {
		const uint32_t *header = header_at(ring, position);
		uint32_t word = __atomic_load_n(header, __ATOMIC_ACQUIRE);
		size_t size = word & ~(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);
		struct bytes record = { ring->copy, MINIMUM(size, ring->largest) };

		if (word & BPF_RINGBUF_BUSY_BIT)
			break;
		memcpy(ring->copy, (const uint8_t *)header + BPF_RINGBUF_HDR_SZ, record.size);
		position += (BPF_RINGBUF_HDR_SZ + size + 7) & ~(size_t)7;
		__atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
		if (!(word & BPF_RINGBUF_DISCARD_BIT))
			return record;
	}
	return (struct bytes){};
}
