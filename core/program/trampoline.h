/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the running kernel gets control back when a function with a return probe returns. */
#pragma once

#include "base/arena.h"

enum trampoline {
	TRAMPOLINE_TRAPS = 1,
	TRAMPOLINE_CALLS_PAST_SECCOMP, /* it makes a system call, which filters do not see */
	TRAMPOLINE_CALLS,
};

/* For x86-64 processes. Where it cannot be found out, the answer is the last. */
enum trampoline running_kernel_trampoline(struct arena *arena);
