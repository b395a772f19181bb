// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/signals.h"

#include <poll.h>
#include <unistd.h>

#include "base/process.h"

#define POLL_MS 100

volatile sig_atomic_t stop_signal, stop_is_from_terminal;
struct sdtprobe_trace *armed_trace;

static struct sigaction actions_before[NSIG];
static sigset_t stopping; /* those that are caught, but for faults */

static bool is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

/* As against the same signal from another process, which is only a request to stop. */
static bool is_own_crash(int number, const siginfo_t *details)
{
	if (number == SIGABRT)
		return details->si_pid == getpid();
	return (is_fault(number) || number == SIGTRAP || number == SIGSYS) && details->si_code > 0;
}

static void clean_up_and_die(int number)
{
	if (armed_trace) {
		closefrom(STDERR_FILENO + 1);
		sdtprobe_trace_abandon(armed_trace);
		armed_trace = NULL;
	}
	sigaction(number, &actions_before[number], NULL);
	/* A fault comes again by itself, and a core dump then shows where it was. */
	if (!is_fault(number))
		raise(number);
}

static void remember_signal(int number, siginfo_t *details, UNUSED void *context)
{
	if (is_own_crash(number, details))
		return clean_up_and_die(number);
	if (!stop_signal)
		stop_is_from_terminal = number == SIGINT && details->si_code == SI_KERNEL;
	stop_signal = stop_signal ?: number;
	/* The program may be just about to block on a full pipe, so the request is repeated. */
	alarm(1);
}

/*
 * Even if they were ignored. A shell has its background jobs ignore SIGINT and SIGQUIT, and scripts
 * still end a trace with them.
 */
static bool is_always_caught(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGPIPE ||
	       number == SIGALRM;
}

void catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = remember_signal, .sa_flags = SA_SIGINFO };

	for (int number = 1; number < NSIG; number++) {
		if (!signal_ends_process(number) ||
		    sigaction(number, NULL, &actions_before[number]) ||
		    (!is_always_caught(number) && actions_before[number].sa_handler == SIG_IGN))
			continue;
		if (!sigaction(number, &action, NULL) && !is_fault(number))
			sigaddset(&stopping, number);
	}
}

void catch_and_hold_signals(void)
{
	sigset_t all, held;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &held);
	catch_signals();
	sigorset(&held, &held, &stopping);
	sigprocmask(SIG_SETMASK, &held, NULL);
}

void release_signals(void)
{
	sigprocmask(SIG_UNBLOCK, &stopping, NULL);
}

static bool is_asked_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &stopping);
	return stop_signal || !sigisemptyset(&pending);
}

bool wait_for_room(int fd, int polls_after_stop)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };

	for (int timeout = 0; poll(&room, 1, timeout) <= 0; timeout = POLL_MS)
		if (is_asked_to_stop() && !polls_after_stop--)
			return false;
	return true;
}
