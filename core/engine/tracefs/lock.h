/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The lock that keeps two sdtprobes from changing the definitions at once. It is an flock() on
 * the root folder of tracefs itself: every mount shares that, and there is no lock file that
 * somebody could replace.
 *
 * Every other sdtprobe on the machine may be waiting for it, so its holder must not stall. While it
 * is held, signals are blocked, Ctrl-Z too, and messages are queued. A signal that would have ended
 * the process stays pending. The holder polls for that with lock_is_interrupted(), and can then
 * undo its work before the signal is delivered.
 */
#pragma once

#include <signal.h>

#include "engine/tracefs/tracefs.h"

struct lock {
	int fd;
	sigset_t interrupting; /* the signals that ask for the work to be undone */
	sigset_t mask_before;
	bool blocks_signals; /* mask_before has yet to be restored */
};

#define NO_LOCK ((struct lock){ .fd = -1 })

/*
 * Waits for the lock, and says so if that takes long. Fails if an interrupting signal arrives.
 * @lock starts as NO_LOCK, and needs lock_release() even after a failure.
 */
err_t lock_take(const struct tracefs *tracefs, struct lock *lock);
/*
 * For cleaning up, which another process must not be able to delay: waits half a second at most,
 * and then returns without the lock. Never bails out.
 */
void lock_take_if_free(const struct tracefs *tracefs, struct lock *lock);
/* Whether one of the interrupting signals is pending. */
bool lock_is_interrupted(const struct lock *lock);
/* Unlocks, and lets pending signals and queued messages through. A second call does nothing. */
void lock_release(void *lock);
