/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The lock that keeps two sdtprobes from changing the definitions at once. It is an flock() on the
 * root of tracefs itself: every mount shares that, and there is no file to redirect.
 *
 * Every other sdtprobe on the machine may be waiting for it. So while it is held, signals are
 * blocked, Ctrl-Z too, and messages are kept back.
 */
#pragma once

#include <signal.h>

#include "engine/tracefs/tracefs.h"

struct lock {
	int fd;
	sigset_t interrupting; /* the signals that ask for the work to be undone */
	sigset_t mask_before;
	bool blocks_signals;
};

#define NO_LOCK ((struct lock){ .fd = -1 })

/* Says so if it has to wait, and gives up when a signal arrives. */
err_t lock_take(const struct tracefs *tracefs, struct lock *lock);
/* For cleaning up, which nobody may hold up: after a moment it goes on without. Never unwinds. */
void lock_take_if_free(const struct tracefs *tracefs, struct lock *lock);
bool lock_is_interrupted(const struct lock *lock);
/* Signals and messages are delivered now. It may be called again. */
void lock_release(void *lock);
