// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/error.h"

/* The work is limited by memory bandwidth, and the machine has other things to do. */
#define MOST_THREADS 4
#define BYTES_FOR_A_THREAD ((size_t)1 << 20)
/* The demangler recurses deeply, and some C libraries give a thread little by default. */
#define STACK_SIZE ((size_t)8 << 20)
/* Neighbouring pieces share pages, so a thread takes a run of them at a time. */
#define RUNS_FOR_A_THREAD 32

struct job {
	piece_fn *work;
	void *data;
	size_t count, run_length; /* pieces in all, and how many a thread takes at a time */
	atomic_size_t next;	  /* the first piece that no thread has taken */
	atomic_bool is_exhausted; /* a piece has bailed out */
};

struct worker {
	struct job *job;
	struct arena *arena;
	pthread_t thread;
};

size_t threads_for(size_t bytes)
{
	size_t wanted = MINIMUM(bytes / BYTES_FOR_A_THREAD, MOST_THREADS);
	cpu_set_t cpus;

	if (wanted < 2 || sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return MINIMUM(wanted, (size_t)CPU_COUNT(&cpus));
}

static err_t take_pieces(struct worker *worker)
{
	struct job *job = worker->job;

	for (size_t start; (start = atomic_fetch_add(&job->next, job->run_length)) < job->count;)
		for (size_t i = start; i < MINIMUM(start + job->run_length, job->count); i++)
			job->work(worker->arena, i, job->data);
	return NULL;
}

/* Bailing out cannot cross threads, so each has its own guard and leaves a flag for the caller. */
static void *run_worker(void *data)
{
	struct worker *worker = data;

	if (failed(guarded(take_pieces(worker))))
		worker->job->is_exhausted = true;
	return NULL;
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *data)
{
	pthread_attr_t attributes;
	bool is_started;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	is_started = !pthread_attr_setsigmask_np(&attributes, &all) &&
		     !pthread_create(thread, &attributes, run, data);
	pthread_attr_destroy(&attributes);
	return is_started;
}

void run_pieces(struct arena *arena, size_t threads, size_t count, piece_fn *work, void *data)
{
	struct job job = { .work = work, .data = data, .count = count };
	struct worker workers[MOST_THREADS] = { { .job = &job, .arena = arena } };
	size_t started = 1;

	threads = MINIMUM(MINIMUM(threads, MOST_THREADS), count);
	job.run_length = 1 + count / (MAXIMUM(threads, 1) * RUNS_FOR_A_THREAD);
	for (size_t i = 1; i < threads; i++)
		workers[i] = (struct worker){ .job = &job, .arena = arena_child(arena) };
	/* If a thread cannot be started, the others do its share. */
	while (started < threads &&
	       start_thread(&workers[started].thread, run_worker, &workers[started]))
		started++;
	run_worker(&workers[0]);
	while (--started)
		pthread_join(workers[started].thread, NULL);
	if (job.is_exhausted)
		out_of_memory();
}
