// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/maps.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define ENTRIES_IN_A_BATCH 1024
#define LISTENER_STACK ((size_t)256 << 10)

static err_t create(struct arena *arena, struct map_shape shape, unsigned int flags, int *fd)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = flags, .inner_map_fd = shape.inner);

	*fd = bpf_map_create(shape.type, "sdtprobe", shape.key_size, shape.value_size,
			     shape.entries, &opts);
	if (*fd < 0)
		return fail_errno("cannot make a BPF map of %zu bytes",
				  shape.entries * MAXIMUM(shape.value_size, 1));
	arena_own_fd(arena, *fd);
	return NULL;
}

err_t map_create(struct arena *arena, struct map_shape shape, int *fd)
{
	return create(arena, shape, 0, fd);
}

err_t map_create_shared(struct arena *arena, size_t size, int *fd, void **memory)
{
	void *mapped;

	TRY(create(arena, (struct map_shape){ BPF_MAP_TYPE_ARRAY, 4, size, 1, 0 }, BPF_F_MMAPABLE,
		   fd));
	mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (mapped == MAP_FAILED)
		return fail_errno("cannot map a BPF array");
	arena_own_mapping(arena, mapped, size);
	*memory = mapped;
	return NULL;
}

err_t map_put(int fd, const void *key, const void *value)
{
	return bpf_map_update_elem(fd, key, value, BPF_ANY) ? fail_errno("cannot fill a BPF map")
							    : NULL;
}

err_t map_read_all(struct arena *arena, int fd, struct map_shape shape, map_entry_fn *each,
		   void *data)
{
	SCRATCH(scratch, arena);
	uint8_t *keys = arena_alloc(scratch, ENTRIES_IN_A_BATCH, shape.key_size);
	uint8_t *values = arena_alloc(scratch, ENTRIES_IN_A_BATCH, shape.value_size);
	uint64_t position = 0;

	for (void *from = NULL;; from = &position) {
		uint32_t count = ENTRIES_IN_A_BATCH;
		bool is_last =
			bpf_map_lookup_batch(fd, from, &position, keys, values, &count, NULL);

		if (is_last && errno != ENOENT)
			return fail_errno("cannot read a BPF map");
		for (size_t i = 0; i < count; i++)
			each(keys + i * shape.key_size, values + i * shape.value_size, data);
		if (is_last)
			return NULL;
	}
}

static void free_reader(void *reader)
{
	ring_buffer__free(reader);
}

static err_t ring_create(struct arena *arena, size_t size, ring_record_fn *each, void *data,
			 int *fd, struct ring_buffer **reader)
{
	TRY(map_create(arena, (struct map_shape){ .type = BPF_MAP_TYPE_RINGBUF, .entries = size },
		       fd));
	*reader = ring_buffer__new(*fd, each, data, NULL);
	if (!*reader)
		return fail_errno("cannot map a BPF ring buffer");
	arena_defer(arena, free_reader, *reader);
	return NULL;
}

struct listener {
	pthread_t thread;
	struct ring_buffer *reader;
	int ring;
	int stop[2]; /* a socket pair, since unlike a write, shutting it down cannot fail */
};

static void *listen_to_ring(void *object)
{
	struct listener *listener = object;
	struct pollfd watched[] = { { .fd = listener->ring, .events = POLLIN },
				    { .fd = listener->stop[0], .events = POLLIN } };

	while (poll(watched, ARRAY_SIZE(watched), -1) < 0 || !watched[1].revents)
		ring_buffer__consume(listener->reader);
	return NULL;
}

/* In one step, since memory may run out between two. */
static void close_both(void *sockets)
{
	close(((int *)sockets)[0]);
	close(((int *)sockets)[1]);
}

static void stop_listener(void *object)
{
	struct listener *listener = object;

	shutdown(listener->stop[1], SHUT_WR);
	pthread_join(listener->thread, NULL);
}

/* Returns 0 or an errno. Signals are for the caller's threads, so this one blocks them all. */
static int start_listener(struct listener *listener, int cpu)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	cpu_set_t cpus;
	int number;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, LISTENER_STACK);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	number = pthread_create(&listener->thread, &attributes, listen_to_ring, listener);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	if (number || cpu == ANY_CPU)
		return number;
	/* If either is refused, more values are marked as unreadable, but none is wrong. */
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	pthread_setaffinity_np(listener->thread, sizeof(cpus), &cpus);
	pthread_setschedparam(listener->thread, SCHED_FIFO,
			      &(struct sched_param){ .sched_priority = 1 });
	return 0;
}

err_t ring_create_with_listener(struct arena *arena, int cpu, ring_record_fn *each, void *data,
				int *fd)
{
	struct listener *listener = arena_alloc(arena, 1, sizeof(*listener));

	TRY(ring_create(arena, 4 * sysconf(_SC_PAGESIZE), each, data, fd, &listener->reader));
	listener->ring = *fd;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, listener->stop))
		return fail_errno("cannot start a thread");
	arena_defer(arena, close_both, listener->stop);
	errno = start_listener(listener, cpu);
	if (errno)
		return fail_errno("cannot start a thread");
	arena_defer(arena, stop_listener, listener);
	return NULL;
}
