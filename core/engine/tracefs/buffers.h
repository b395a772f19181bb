/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For recorder.c: reads an instance's per-CPU ring buffers as one stream, in time order. */
#pragma once

#include "engine/tracefs/recorder.h"

struct buffers;
struct tracefs_instance;

err_t buffers_open(struct arena *arena, struct tracefs_instance *instance,
		   struct buffers **buffers);
/* Closes the files, which the arena does not do. @buffers may be NULL, or closed already. */
void buffers_close(struct buffers *buffers);
/*
 * Tells the reader whether tracing is on. While it is, the newest records are held back in case an
 * older one is still to appear. Once it is off, all can be read.
 */
void buffers_set_live(struct buffers *buffers, bool is_live);
/*
 * Takes the oldest record, whose data is valid until the next call. False if none is ready; it
 * does not wait.
 */
bool buffers_next(struct buffers *buffers, struct record *record);
/* After that was false: the time up to which there are no more. */
uint64_t buffers_horizon(const struct buffers *buffers);
