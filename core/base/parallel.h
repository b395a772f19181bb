/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Spreads independent pieces of work over a few threads, all of which end before the call does. */
#pragma once

#include <pthread.h>

#include "base/arena.h"

/*
 * Does piece number @index. It may allocate only from @own, since arenas are not thread-safe. That
 * arena belongs to the running thread, and lasts as long as the one given to run_pieces().
 */
typedef void piece_fn(struct arena *own, size_t index, void *data);

/* How many threads are worth starting for work that goes through that many bytes. */
size_t threads_for(size_t bytes);
/*
 * Calls @work for each index below @count, in no fixed order, on at most @threads threads, of which
 * the caller's is one. If a piece bails out, this call bails out too, once all have ended.
 */
void run_pieces(struct arena *arena, size_t threads, size_t count, piece_fn *work, void *data);

/* It blocks all signals, so that the application's handlers run only on its own threads. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *data);
