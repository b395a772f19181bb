// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each CPU gets a dummy perf event, which counts nothing but has a ring buffer for side-band
 * records. Each ring is in time order, so the oldest record is at the tail of one of them.
 *
 * A ring that fills up loses records. When the reader reaches that point it reports TASK_GAP. It
 * then drops the records of every ring up to the time when that one was last seen full, since they
 * would tell only part of what happened.
 */
#include "engine/sideband.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define RING_SIZE ((size_t)1 << 20)
#define LARGEST_RECORD (PATH_MAX + 256)
#define BUILD_ID_ROOM 20

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	uint64_t gap_position; /* its head when it was first found full, or 0 */
	uint64_t full_ns;      /* when it was last found full */
};

struct sideband {
	struct VEC(struct ring) rings;
	struct arena *strings; /* for the latest mapping's build id */
	uint64_t gap_end_ns;   /* records up to this time are dropped */
	int64_t clock_offset_ns;
	uint8_t record[UINT16_MAX + 1]; /* the latest record, in one piece */
};

static int open_event(struct perf_event_attr *attributes, int cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	/* Kernels before 5.12 cannot add build ids. */
	if (fd < 0 && errno == EINVAL && attributes->build_id) {
		attributes->build_id = false;
		return open_event(attributes, cpu);
	}
	return fd;
}

err_t sideband_open(struct arena *arena, enum mapping_detail detail, struct sideband **result)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.mmap = detail != NO_MAPPINGS,
		.mmap2 = detail != NO_MAPPINGS,
		.build_id = detail == ALL_MAPPINGS,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	struct sideband *sideband = *result = arena_alloc(arena, 1, sizeof(*sideband));
	size_t page = sysconf(_SC_PAGESIZE);

	sideband->strings = arena_child(arena);
	sideband->clock_offset_ns = time_namespace_offset_ns(arena);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		SCOPED_FD(fd, open_event(&attributes, cpu));
		struct ring ring = { .control = MAP_FAILED };

		if (fd < 0 && errno == ENODEV)
			continue; /* offline */
		if (fd >= 0)
			ring.control = mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE,
					    MAP_SHARED, fd, 0);
		if (ring.control == MAP_FAILED)
			return fail_errno("cannot follow processes with perf_event_open");
		ring.data = (const uint8_t *)ring.control + page;
		arena_own_mapping(arena, ring.control, page + RING_SIZE);
		vec_push(arena, &sideband->rings, ring);
	}
	return NULL;
}

/* @position only ever grows, and the bytes may wrap around the end of the ring. */
static void copy_out(const struct ring *ring, uint64_t position, void *out, size_t size)
{
	size_t start = position % RING_SIZE, first = MINIMUM(size, RING_SIZE - start);

	memcpy(out, ring->data + start, first);
	memcpy((uint8_t *)out + first, ring->data, size - first);
}

/* Reads the header and time of the oldest record. sample_id_all puts the time at its end. */
static bool peek_record(const struct ring *ring, struct perf_event_header *header,
			uint64_t *time_ns)
{
	uint64_t tail = ring->control->data_tail;

	if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == tail)
		return false;
	copy_out(ring, tail, header, sizeof(*header));
	copy_out(ring, tail + header->size - sizeof(*time_ns), time_ns, sizeof(*time_ns));
	return true;
}

/*
 * Whether all has been read that came before a possible loss. The kernel tells of a loss only with
 * the next record that fits, which may never come. So a ring that has no room for the largest
 * record is assumed to have lost some.
 */
static bool has_reached_gap(struct sideband *sideband, struct ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;

	if (head - tail > RING_SIZE - LARGEST_RECORD) {
		ring->gap_position = ring->gap_position ?: head;
		ring->full_ns = kernel_ns_ago(sideband->clock_offset_ns, 0);
	}
	if (!ring->gap_position || tail < ring->gap_position)
		return false;
	ring->gap_position = 0;
	sideband->gap_end_ns = MAXIMUM(sideband->gap_end_ns, ring->full_ns);
	return true;
}

static void read_mapping(struct sideband *sideband, uint16_t misc, struct reader *reader,
			 struct mapped_file *file)
{
	file->mapping.start = read_number(reader, 8);
	file->mapping.end = file->mapping.start + read_number(reader, 8);
	file->mapping.offset.bytes = read_number(reader, 8);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = read_number(reader, 1);
		const uint8_t *id;

		read_skip(reader, 3);
		id = read_skip(reader, BUILD_ID_ROOM);
		if (id)
			file->build_id =
				text_hex(sideband->strings, id, MINIMUM(size, BUILD_ID_ROOM));
	} else {
		read_skip(reader, 8); /* the device */
		file->mapping.inode = read_number(reader, 8);
		read_skip(reader, 8); /* its generation */
	}
	read_skip(reader, 8); /* protection and flags */
	file->mapping.path = read_string(reader);
}

/* False for a record that is of no use or is cut short. */
static bool parse_record(struct sideband *sideband, const struct perf_event_header *header,
			 struct task_change *change)
{
	struct reader reader = reader_at((struct bytes){ sideband->record, header->size },
					 sizeof(*header), HOST_IS_BIG_ENDIAN);
	bool is_task = header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT;

	*change = (struct task_change){ .pid = (pid_t)read_number(&reader, 4) };
	read_skip(&reader, is_task ? 4 : 0);
	change->tid = (pid_t)read_number(&reader, 4);
	if (is_task) {
		change->kind = header->type == PERF_RECORD_FORK ? TASK_FORK : TASK_EXIT;
		change->parent_tid = (pid_t)read_number(&reader, 4);
	} else if (header->type == PERF_RECORD_COMM) {
		change->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_RENAME;
		change->comm = read_string(&reader);
	} else if (header->type == PERF_RECORD_MMAP2) {
		change->kind = TASK_MAP;
		arena_reset(sideband->strings);
		read_mapping(sideband, header->misc, &reader, &change->file);
		/* Anonymous memory is called "//anon". */
		return is_vdso(&change->file.mapping) ||
		       (*change->file.mapping.path == '/' && change->file.mapping.path[1] != '/');
	} else {
		return false;
	}
	return !reader.overrun;
}

bool sideband_next(struct sideband *sideband, uint64_t until_ns, struct task_change *change)
{
	for (;;) {
		struct perf_event_header header, oldest_header = {};
		uint64_t time_ns, oldest_ns = until_ns;
		struct ring *oldest = NULL;

		vec_each(ring, &sideband->rings) {
			if (has_reached_gap(sideband, ring)) {
				*change = (struct task_change){ .kind = TASK_GAP };
				return true;
			}
			if (!peek_record(ring, &header, &time_ns) || time_ns > oldest_ns)
				continue;
			oldest = ring;
			oldest_ns = time_ns;
			oldest_header = header;
		}
		if (!oldest)
			return false;
		copy_out(oldest, oldest->control->data_tail, sideband->record, oldest_header.size);
		__atomic_store_n(&oldest->control->data_tail,
				 oldest->control->data_tail + oldest_header.size, __ATOMIC_RELEASE);
		if (oldest_ns > sideband->gap_end_ns &&
		    parse_record(sideband, &oldest_header, change))
			return true;
	}
}
