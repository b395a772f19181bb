// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/process.h"

#include <signal.h>

#include "base/file.h"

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
