// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Starts, watches and ends the command of a trace.
 *
 * The trace needs the command's pid before it can start, but must not miss the command's first
 * calls. So the child asks to be ptraced, which stops it right after its exec, and we detach once
 * the probes are enabled.
 */
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define GRACE_NS (2 * NS_PER_S)
#define STOP_POLL_US 10000

static struct rlimit inherited_limit;

void raise_descriptor_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &inherited_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ inherited_limit.rlim_max, inherited_limit.rlim_max });
}

/*
 * Runs in the child. Under ptrace the exec stops it with a SIGTRAP, which keeps our own calls
 * before the exec out of the trace. If SIGTRAP is blocked or ptrace is refused, it stops itself
 * before the exec instead. If the exec fails, errno goes to @errno_pipe.
 */
static _Noreturn void exec_and_hold(char **words, int errno_pipe)
{
	sigset_t blocked;

	setrlimit(RLIMIT_NOFILE, &inherited_limit);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	if (sigismember(&blocked, SIGTRAP) || ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		raise(SIGSTOP);
	execvp(words[0], words);
	write_all(errno_pipe, &errno, sizeof(errno));
	_exit(127);
}

const char *command_path(struct arena *arena, const char *name)
{
	char *folders = text_copy(arena, getenv("PATH") ?: "/bin:/usr/bin");

	for (const char *folder; !strchr(name, '/') && (folder = strsep(&folders, ":"));) {
		const char *path = text_format(arena, "%s/%s", *folder ? folder : ".", name);
		struct stat status;

		if (!stat(path, &status) && S_ISREG(status.st_mode) && may_access(path, X_OK))
			return path;
	}
	return name;
}

err_t command_start(char **words, struct command *command)
{
	int ends[2], status = 0, number;
	SCOPED_FD(errno_pipe, -1);

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail_errno("cannot run %s", words[0]);
	errno_pipe = ends[0];
	fflush(NULL);
	/* If SIGCHLD was left ignored by our parent, waitpid() would not get the child's status. */
	signal(SIGCHLD, SIG_DFL);
	*command = (struct command){ .pid = fork() };
	if (!command->pid)
		exec_and_hold(words, ends[1]);
	close_scoped(&ends[1]);
	if (command->pid < 0 || waitpid(command->pid, &status, WUNTRACED) < 0)
		return fail_errno("cannot run %s", words[0]);
	if (WIFSTOPPED(status))
		return NULL;
	command->has_ended = true;
	errno = read(errno_pipe, &number, sizeof(number)) == sizeof(number) ? number : ECHILD;
	return fail_errno("cannot run %s", words[0]);
}

void command_release(struct command *command)
{
	command->is_released = true;
	if (ptrace(PTRACE_DETACH, command->pid, NULL, NULL))
		kill(command->pid, SIGCONT);
}

bool command_has_ended(struct command *command)
{
	int status;

	if (!command->has_ended && waitpid(command->pid, &status, WNOHANG) == command->pid &&
	    !WIFSTOPPED(status)) {
		command->has_ended = true;
		command->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return command->has_ended;
}

void command_ask_to_end(struct command *command, int signal, bool is_from_terminal)
{
	if (command->deadline_ns || command_has_ended(command))
		return;
	/*
	 * Ctrl-C has already reached a command in our process group, and many programs skip their
	 * clean-up on a second SIGINT.
	 */
	if (!is_from_terminal || getpgid(command->pid) != getpgrp())
		kill(command->pid, signal);
	command->asked_signal = signal;
	command->status = 128 + signal;
	command->deadline_ns = monotonic_ns_ago(0) + GRACE_NS;
}

bool command_is_over(struct command *command)
{
	return command_has_ended(command) ||
	       (command->deadline_ns && monotonic_ns_ago(0) > command->deadline_ns);
}

void command_stop(void *object)
{
	struct command *command = object;

	if (command->pid <= 0)
		return;
	/* A command that is still held has not run at all, and nothing is lost with it. */
	command_ask_to_end(command, command->is_released ? SIGTERM : SIGKILL, false);
	while (!command_is_over(command))
		usleep(STOP_POLL_US);
}
