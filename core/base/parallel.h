/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Spreads independent pieces of work over a few threads, all of which end before the call does. */
#pragma once

#include "base/arena.h"

/*
 * @own belongs to one thread, and lasts as long as the caller's arena. Nothing
 * else may allocate.
 */
typedef void piece_fn(struct arena *own, size_t index, void *data);

/* How many threads are worth starting for work that goes through that many bytes. */
size_t threads_for(size_t bytes);
void run_pieces(struct arena *arena, size_t threads, size_t count, piece_fn *work, void *data);
