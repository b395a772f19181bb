// SPDX-License-Identifier: LGPL-2.1-or-later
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

static struct rlimit given_limit;

void raise_descriptor_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &given_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ given_limit.rlim_max, given_limit.rlim_max });
}

/*
 * A SIGTRAP after the exec keeps our own last calls out of the trace. Without
 * one, stop before it.
 */
static _Noreturn void become(char **words, int report)
{
	sigset_t blocked;

	setrlimit(RLIMIT_NOFILE, &given_limit);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	if (sigismember(&blocked, SIGTRAP) || ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		raise(SIGSTOP);
	execvp(words[0], words);
	write_all(report, &errno, sizeof(errno));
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
	SCOPED_FD(report, -1);

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return fail_errno("cannot run %s", words[0]);
	report = ends[0];
	fflush(NULL);
	signal(SIGCHLD, SIG_DFL);
	*command = (struct command){ .pid = fork() };
	if (!command->pid)
		become(words, ends[1]);
	close_scoped(&ends[1]);
	if (command->pid < 0 || waitpid(command->pid, &status, WUNTRACED) < 0)
		return fail_errno("cannot run %s", words[0]);
	if (WIFSTOPPED(status))
		return NULL;
	command->has_ended = true;
	errno = read(report, &number, sizeof(number)) == sizeof(number) ? number : ECHILD;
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
	/* Many programs take a second SIGINT as leave to skip their clean-up. */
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
