// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Closing a link, or the last perf event of a trace event, waits for the kernel's grace periods:
 * 40 to 100 ms each. Links that are closed at the same time share those. Perf events wait under
 * one lock, and so gain nothing from threads.
 */
#include "engine/bpf/holders.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"

#define MOST_THREADS 8

static void hold(struct arena *arena, struct descriptors *descriptors, int fd)
{
	SCOPED_FD(unheld, fd);

	vec_push(arena, descriptors, unheld);
	unheld = -1;
}

void hold_link(struct holders *holders, int fd)
{
	hold(holders->arena, &holders->links, fd);
}

void hold_perf_event(struct holders *holders, int fd)
{
	hold(holders->arena, &holders->perf_events, fd);
}

struct closing {
	const struct descriptors *links;
	atomic_size_t next;
};

static void *close_links(void *data)
{
	struct closing *closing = data;

	for (size_t i; (i = closing->next++) < closing->links->count;)
		close(closing->links->at[i]);
	return NULL;
}

void holders_close(struct holders *holders)
{
	struct closing closing = { .links = &holders->links };
	size_t waits = holders->links.count + !!holders->perf_events.count, started = 0;
	pthread_t threads[MOST_THREADS];

	while (started + 1 < MINIMUM(waits, MOST_THREADS) &&
	       start_thread(&threads[started], close_links, &closing))
		started++;
	while (holders->perf_events.count)
		close(holders->perf_events.at[--holders->perf_events.count]);
	close_links(&closing);
	while (started)
		pthread_join(threads[--started], NULL);
	holders->links.count = 0;
}
