// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * To spare a probe its trap, newer x86-64 kernels replace a probed nop by a call to a trampoline,
 * which makes the uprobe system call. At first they did that to 5-byte nops. But a call pushes its
 * return address below the stack pointer, where a function that calls nothing may keep its
 * variables (the red zone), so such a probe corrupts them. The mended kernels rewrite a 10-byte nop
 * instead, which has room to step over the red zone first; all other kernels refuse to probe that
 * nop, because of its prefix.
 *
 * The system call tells the three kinds apart, which version numbers cannot, for the fix was
 * backported. Made from outside a trampoline it does nothing, and fails with ENXIO on the harmful
 * kernels and with EPROTO on the mended ones.
 */
#include "program/wide_nops.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"

/* Older kernel headers lack the number. */
#define UPROBE_SYSTEM_CALL 336

static enum rewritten_nop ask_by_system_call(void)
{
#ifdef __x86_64__
	int number = syscall(UPROBE_SYSTEM_CALL) < 0 ? errno : 0;

	return number == ENXIO	  ? REWRITES_NOP5
	       : number == EPROTO ? REWRITES_NOP10
				  : REWRITES_NO_NOP;
#else
	return REWRITES_NOP5;
#endif
}

static bool may_try_unknown_system_calls(UNUSED struct arena *arena)
{
#ifdef __x86_64__
	return !has_seccomp_filter(arena, getpid());
#else
	return false;
#endif
}

enum rewritten_nop running_kernel_rewrites(struct arena *arena)
{
	SCRATCH(scratch, arena);
	const char *symbols;

	if (may_try_unknown_system_calls(scratch))
		return ask_by_system_call();
	/*
	 * A seccomp filter may kill whoever makes a call that it does not know. Kernels that have
	 * this call exempt it from filters, so it is safe to try if kallsyms lists it. Reading
	 * kallsyms is slow, which is why that is not done first.
	 */
	symbols = try_read_file(scratch, "/proc/kallsyms");
	if (!symbols || !*symbols)
		return REWRITES_NOP5;
	return strstr(symbols, " __x64_sys_uprobe\n") ? ask_by_system_call() : REWRITES_NO_NOP;
}
