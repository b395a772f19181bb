/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The BPF ring buffer that carries a trace's records, and its reader. */
#pragma once

#include "base/error.h"
#include "base/reader.h"

struct ring;

/*
 * @size is a power of two, and at least a page and twice the @largest record. The ring ends with
 * @arena. After a failure, errno says why.
 */
err_t ring_open(struct arena *arena, size_t size, size_t largest, int *fd, struct ring **ring);
/* Takes the oldest record out, and lends it until the next call. Empty if none is ready. */
struct bytes ring_take(struct ring *ring);
