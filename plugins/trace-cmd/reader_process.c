// SPDX-License-Identifier: LGPL-2.1-or-later
#include "reader_process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_child;

static bool is_crash(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE ||
	       signal == SIGILL;
}

/* Returns its status. */
static int wait_passing_signals(pid_t child, const sigset_t *awaited)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		int signal = sigwaitinfo(awaited, NULL);

		if (signal > 0 && signal != SIGCHLD)
			kill(child, signal);
	}
	return status;
}

err_t go_on_in_child(bool *has_crashed)
{
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1 };
	sigset_t awaited, before;
	int status = 0;
	pid_t child;

	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&awaited, signals[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &before);
	fflush(NULL);
	child = fork();
	if (child > 0)
		status = wait_passing_signals(child, &awaited);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		return fail_errno("cannot start a process to read the recording");
	is_child = !child;
	*has_crashed = WIFSIGNALED(status) && is_crash(WTERMSIG(status));
	if (is_child) {
		/* A crash is for the parent to report, and the child must end with its parent. */
		signal(SIGSEGV, SIG_DFL);
		prctl(PR_SET_DUMPABLE, 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	} else if (!*has_crashed) {
		if (WIFSIGNALED(status))
			raise(WTERMSIG(status));
		_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
	}
	return NULL;
}

int leave_if_child(int status)
{
	if (is_child) {
		fflush(NULL);
		_exit(status);
	}
	return status;
}
