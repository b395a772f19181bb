// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/process.h"

/* The lock is polled. A blocking flock() would miss a signal that came just before the call. */
#define POLL_US 5000
#define POLLS_IN_HALF_A_SECOND 100

/*
 * Whether the signal means that the user wants to stop. A handler with SA_RESTART, such as a
 * profiler's or a timer's, expects work to go on, unless it is for one of the usual ways to quit.
 */
static bool is_interrupting_signal(int number)
{
	struct sigaction action;

	if (!signal_ends_process(number) || sigaction(number, NULL, &action) ||
	    action.sa_handler == SIG_IGN)
		return false;
	return action.sa_handler == SIG_DFL || !(action.sa_flags & SA_RESTART) ||
	       number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT ||
	       number == SIGPIPE;
}

/* A fault whose signal is blocked kills the process without running the application's handler. */
static void exempt_handled_faults(sigset_t *blocked)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	struct sigaction action;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (!sigaction(faults[i], NULL, &action) && action.sa_handler != SIG_DFL)
			sigdelset(blocked, faults[i]);
}

static void block_interrupting_signals(struct lock *lock)
{
	sigemptyset(&lock->interrupting);
	for (int number = 1; number < NSIG; number++)
		if (is_interrupting_signal(number))
			sigaddset(&lock->interrupting, number);
	exempt_handled_faults(&lock->interrupting);
	pthread_sigmask(SIG_BLOCK, &lock->interrupting, &lock->mask_before);
	lock->blocks_signals = true;
}

bool lock_is_interrupted(const struct lock *lock)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &lock->interrupting);
	return !sigisemptyset(&pending);
}

/* Blocks every signal first, or one could stop the process just after it has got the lock. */
static bool try_lock(const struct lock *lock)
{
	sigset_t all, waiting;

	sigfillset(&all);
	exempt_handled_faults(&all);
	pthread_sigmask(SIG_BLOCK, &all, &waiting);
	if (!flock(lock->fd, LOCK_EX | LOCK_NB)) {
		hold_messages();
		return true;
	}
	pthread_sigmask(SIG_SETMASK, &waiting, NULL);
	return false;
}

/* A line of /proc/locks is "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF". */
static const char *describe_holder(struct arena *arena, int fd)
{
	char *locks = try_read_file(arena, "/proc/locks");
	struct stat status;

	for (const char *line; !fstat(fd, &status) && (line = next_line(&locks));) {
		struct strings words = text_split(arena, line, " ");

		if (words.count > 5 && equal(words.at[1], "FLOCK") &&
		    equal(words.at[5], text_format(arena, "%02x:%02x:%ju", major(status.st_dev),
						   minor(status.st_dev), (uintmax_t)status.st_ino)))
			return describe_process(arena, words.at[4]);
	}
	return "another process";
}

err_t lock_take(const struct tracefs *tracefs, struct lock *lock)
{
	SCRATCH(scratch, tracefs->context->arena);

	lock->fd = open(tracefs->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock->fd < 0)
		return fail_errno("cannot lock %s", tracefs->path);
	block_interrupting_signals(lock);
	for (unsigned long polls = 1; !try_lock(lock) && !lock_is_interrupted(lock); polls++) {
		if (errno != EWOULDBLOCK)
			return fail_errno("cannot lock %s", tracefs->path);
		if (polls == POLLS_IN_HALF_A_SECOND)
			say(tracefs->context, SDTPROBE_NOTE,
			    "waiting for %s, which holds the lock on %s",
			    describe_holder(scratch, lock->fd), tracefs->path);
		usleep(POLL_US);
	}
	return lock_is_interrupted(lock)
		       ? fail(SDTPROBE_EINTERRUPTED, "interrupted; nothing was changed")
		       : NULL;
}

void lock_take_if_free(const struct tracefs *tracefs, struct lock *lock)
{
	block_interrupting_signals(lock);
	lock->fd = open(tracefs->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (int polls = 0; lock->fd >= 0 && polls < POLLS_IN_HALF_A_SECOND && !try_lock(lock);
	     polls++)
		usleep(POLL_US);
}

void lock_release(void *object)
{
	struct lock *lock = object;

	close_scoped(&lock->fd);
	if (lock->blocks_signals) {
		lock->blocks_signals = false;
		pthread_sigmask(SIG_SETMASK, &lock->mask_before, NULL);
		release_messages();
	}
}
