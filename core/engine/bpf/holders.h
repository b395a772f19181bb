/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The descriptors that keep probes and programs attached, and that are slow to close. */
#pragma once

#include "base/vec.h"

struct descriptors VEC(int);

struct holders {
	struct arena *arena;
	struct descriptors links, perf_events;
};

/* These take over @fd, even if they bail out. */
void hold_link(struct holders *holders, int fd);
void hold_perf_event(struct holders *holders, int fd);
/* Closes them all, and never bails out. */
void holders_close(struct holders *holders);
