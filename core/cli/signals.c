// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Catches every signal that would end the program, so that no probe is left behind.
 *
 * A signal from outside only sets stop_signal, and the main code then winds down in the usual way.
 * After a crash of our own that code cannot go on, so the handler removes the trace itself and then
 * lets the signal kill us.
 */
#include "cli/signals.h"

#include <poll.h>
#include <unistd.h>

#include "base/process.h"

#define POLL_MS 100

volatile sig_atomic_t stop_signal, stop_is_from_terminal, is_table_wanted;
struct sdtprobe_trace *armed_trace;

static struct sigaction actions_before[NSIG];
/* The signals that we catch, except for faults: a fault that is blocked skips its handler. */
static sigset_t stop_signals;

static bool is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

/* Tells a crash from the same signal sent by another process, which is only a request to stop. */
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
	/*
	 * A faulting instruction runs again when the handler returns, and the core dump then shows
	 * where it was. Any other signal has to be raised again.
	 */
	if (!is_fault(number))
		raise(number);
}

static void handle_signal(int number, siginfo_t *details, UNUSED void *context)
{
	if (is_own_crash(number, details))
		return clean_up_and_die(number);
	if (!stop_signal)
		stop_is_from_terminal = number == SIGINT && details->si_code == SI_KERNEL;
	stop_signal = stop_signal ?: number;
	/*
	 * The main code may have just checked stop_signal and be about to block on a full pipe. The
	 * alarm interrupts that write, and comes back here to be set again.
	 */
	alarm(1);
}

/*
 * These are caught even if we inherited them as ignored. A shell makes its background jobs ignore
 * SIGINT and SIGQUIT, yet scripts use them to end a trace.
 */
static bool is_always_caught(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGPIPE ||
	       number == SIGALRM;
}

static void ask_for_table(UNUSED int number)
{
	is_table_wanted = true;
}

/* With SA_RESTART, the library does not take it for a reason to undo what it is doing. */
void catch_table_signal(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = ask_for_table, .sa_flags = SA_RESTART }, NULL);
}

void catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO };

	for (int number = 1; number < NSIG; number++) {
		if (!signal_ends_process(number) ||
		    sigaction(number, NULL, &actions_before[number]) ||
		    actions_before[number].sa_handler == ask_for_table ||
		    (!is_always_caught(number) && actions_before[number].sa_handler == SIG_IGN))
			continue;
		if (!sigaction(number, &action, NULL) && !is_fault(number))
			sigaddset(&stop_signals, number);
	}
}

void catch_and_hold_signals(void)
{
	sigset_t all, held;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &held);
	catch_signals();
	sigorset(&held, &held, &stop_signals);
	sigprocmask(SIG_SETMASK, &held, NULL);
}

void release_signals(void)
{
	sigprocmask(SIG_UNBLOCK, &stop_signals, NULL);
}

static bool is_asked_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &stop_signals);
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
