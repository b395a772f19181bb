/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How the running kernel gets control back when a function with a return probe returns. It has
 * replaced the return address by that of a "trampoline", a few instructions in the process.
 */
#pragma once

#include "base/arena.h"

enum trampoline {
	TRAMPOLINE_TRAPS = 1,	       /* it is a breakpoint */
	TRAMPOLINE_CALLS_PAST_SECCOMP, /* it makes a system call, which filters do not see */
	TRAMPOLINE_CALLS,	       /* it makes a system call, which a filter may forbid */
};

/* For x86-64 processes. If it cannot be found out, the answer is the worst: TRAMPOLINE_CALLS. */
enum trampoline running_kernel_trampoline(struct arena *arena);
