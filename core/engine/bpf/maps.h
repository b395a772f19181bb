/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* BPF maps that end with an arena, and threads that wait on a ring buffer. */
#pragma once

#include <linux/bpf.h>

#include "base/error.h"

struct map_shape {
	enum bpf_map_type type;
	size_t key_size, value_size, entries;
	int inner; /* of a map of maps: one like those that it will hold */
};

err_t map_create(struct arena *arena, struct map_shape shape, int *fd);
/* An array of one element of @size bytes, which this process has at *memory too. */
err_t map_create_shared(struct arena *arena, size_t size, int *fd, void **memory);
err_t map_put(int fd, const void *key, const void *value);

typedef void map_entry_fn(const void *key, const void *value, void *data);
/* Calls @each for the entries of a hash or an array. Only the sizes of @shape count. */
err_t map_read_all(struct arena *arena, int fd, struct map_shape shape, map_entry_fn *each,
		   void *data);

/* libbpf's ring_buffer_sample_fn. */
typedef int ring_record_fn(void *data, void *record, size_t size);

#define ANY_CPU (-1)

/*
 * Makes a small ring, and a thread that hands each of its records to @each, which must not use an
 * arena. With a @cpu the thread stays there, and preempts whatever else runs.
 */
err_t ring_create_with_listener(struct arena *arena, int cpu, ring_record_fn *each, void *data,
				int *fd);
