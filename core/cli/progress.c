// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One step can take seconds, such as inflating a section or a single call into the kernel, and a
 * report must not block. So a report only stores its numbers, and a thread draws the line.
 */
#include "cli/progress.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/parallel.h"

#define SHOWN_AFTER_NS NS_PER_S
#define REDRAWN_AFTER_NS (NS_PER_S / 10)
#define ERASE "\r\033[K"

static struct {
	_Atomic(const char *) work; /* NULL while the line is hidden */
	atomic_size_t done, total;
	uint64_t start_ns; /* 0 unless the thread runs */
	pthread_t thread;
	pthread_mutex_t mutex; /* for the terminal, and the rest of these */
	pthread_cond_t ended;
	bool is_ended, is_shown;
} progress = { .mutex = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER };

/* A job in the background would write over the shell's prompt. */
static bool can_draw(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return (foreground < 0 || foreground == getpgrp()) &&
	       poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 0) > 0;
}

static void draw(const char *work, uint64_t elapsed_ns)
{
	size_t done = progress.done, total = progress.total;
	char share[8] = "", line[128];

	if (total > 1)
		snprintf(share, sizeof(share), ", %u%%",
			 (uint8_t)(100 * MINIMUM(done, total) / total));
	snprintf(line, sizeof(line), ERASE "sdtprobe: %s%s (%ju s)", work, share,
		 (uintmax_t)(elapsed_ns / NS_PER_S));
	progress.is_shown |= write_all(STDERR_FILENO, line, strlen(line));
}

static void *keep_drawing(UNUSED void *data)
{
	pthread_mutex_lock(&progress.mutex);
	for (uint64_t due_ns = progress.start_ns + SHOWN_AFTER_NS; !progress.is_ended;) {
		struct timespec due = { (time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) };
		const char *work;

		if (!pthread_cond_clockwait(&progress.ended, &progress.mutex, CLOCK_MONOTONIC,
					    &due))
			continue;
		work = progress.work;
		if (work && can_draw())
			draw(work, monotonic_ns_ago(progress.start_ns));
		due_ns = monotonic_ns_ago(0) + REDRAWN_AFTER_NS;
	}
	pthread_mutex_unlock(&progress.mutex);
	return NULL;
}

void progress_report(const char *work, size_t done, size_t total, UNUSED void *data)
{
	progress.done = done;
	progress.total = total;
	progress.work = work;
	if (progress.start_ns)
		return;
	progress.start_ns = monotonic_ns_ago(0);
	progress.is_ended = false;
	if (!start_thread(&progress.thread, keep_drawing, NULL))
		progress.start_ns = 0;
}

void progress_hide(void)
{
	if (!progress.work)
		return;
	pthread_mutex_lock(&progress.mutex);
	progress.work = NULL;
	if (progress.is_shown)
		write_all(STDERR_FILENO, ERASE, strlen(ERASE));
	progress.is_shown = false;
	pthread_mutex_unlock(&progress.mutex);
}

void progress_end(void)
{
	progress_hide();
	if (!progress.start_ns)
		return;
	pthread_mutex_lock(&progress.mutex);
	progress.is_ended = true;
	pthread_cond_signal(&progress.ended);
	pthread_mutex_unlock(&progress.mutex);
	pthread_join(progress.thread, NULL);
	progress.start_ns = 0;
}
