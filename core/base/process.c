// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/process.h"

#include <signal.h>
#include <unistd.h>

#include "base/file.h"

/* The inode number that the kernel gives its first pid namespace. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

bool signal_ends_process(int number)
{
	static const char others[] = { SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU,
				       SIGCONT, SIGCHLD, SIGURG,  SIGWINCH };

	return !memchr(others, number, sizeof(others));
}

const char *describe_process(struct arena *arena, const char *pid)
{
	char *name = try_read_file(arena, text_format(arena, "/proc/%s/comm", pid));

	return text_format(arena, "%s (pid %s)", next_line(&name) ?: "a process", pid);
}

bool has_seccomp_filter(struct arena *arena, pid_t pid)
{
	SCRATCH(scratch, arena);
	const char *status = try_read_file(scratch, text_format(scratch, "/proc/%d/status", pid));

	return !status || (strstr(status, "\nSeccomp:") && !strstr(status, "\nSeccomp:\t0"));
}

struct strings live_tasks(struct arena *arena, pid_t pid, bool children_too)
{
	struct strings processes = {}, all = {};

	vec_push(arena, &processes, text_format(arena, "%d", pid));
	for (size_t i = 0; i < processes.count; i++) {
		const char *folder = text_format(arena, "/proc/%s/task", processes.at[i]);
		struct strings tasks = list_folder(arena, folder);

		vec_each(task, &tasks) {
			struct strings children = {};

			vec_push(arena, &all, *task);
			if (children_too)
				children = words_in_file(
					arena, text_format(arena, "%s/%s/children", folder, *task));
			vec_each(child, &children)
				if (strtol(*child, NULL, 10) != getpid())
					vec_push(arena, &processes, *child);
		}
	}
	return all;
}

uint32_t own_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE
		       ? 0
		       : namespace.st_ino;
}
