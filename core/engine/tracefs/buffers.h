/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside kernel/: merges the ring buffers of all CPUs in time order. */
#pragma once

#include "engine/tracefs/recorder.h"

struct buffers;
struct tracefs_instance;

err_t buffers_open(struct arena *arena, struct tracefs_instance *instance,
		   struct buffers **buffers);
void buffers_close(struct buffers *buffers);
void buffers_set_live(struct buffers *buffers, bool is_live);
bool buffers_next(struct buffers *buffers, struct record *record);
