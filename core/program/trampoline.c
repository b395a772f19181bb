// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * From Linux 6.11 a return probe has the program make the uretprobe system call, which is quicker
 * than a trap. A program that has forbidden itself system calls dies of it. Seccomp was later told
 * to let that call through, and the change was backported, so the kernel has to be tried.
 *
 * Made from outside a trampoline, the call raises SIGILL. So a child denies itself the call and
 * then makes it: if the signal comes all the same, filters do not apply.
 */
#include "program/trampoline.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

/* Older kernel headers lack the number. */
#define URETPROBE_SYSTEM_CALL 335

static void exit_with_success(UNUSED int signal)
{
	_exit(0);
}

/*
 * Runs in the child. Exits with 0 if the call reaches the kernel despite a filter that denies it.
 */
static _Noreturn void call_against_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, URETPROBE_SYSTEM_CALL, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(rules), rules };
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = exit_with_success }, NULL);
	/* A filter that we inherited may kill the child, and that is no reason for a core dump. */
	if (!prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		syscall(URETPROBE_SYSTEM_CALL);
	_exit(1);
}

/* A bare clone, unlike a fork, sends no SIGCHLD, and the application's own waits do not see it. */
static bool seccomp_lets_it_through(void)
{
	pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	int status = -1;

	if (!child)
		call_against_filter();
	while (child > 0 && waitpid(child, &status, __WCLONE) < 0 && errno == EINTR)
		continue;
	return !status;
}

enum trampoline running_kernel_trampoline(struct arena *arena)
{
	SCRATCH(scratch, arena);
	const char *symbols = try_read_file(scratch, "/proc/kallsyms");

	if (!symbols || !*symbols)
		return TRAMPOLINE_CALLS;
	if (!strstr(symbols, " __x64_sys_uretprobe\n"))
		return TRAMPOLINE_TRAPS;
	return seccomp_lets_it_through() ? TRAMPOLINE_CALLS_PAST_SECCOMP : TRAMPOLINE_CALLS;
}
