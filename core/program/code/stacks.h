/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Whether a file has code that moves a thread to another stack, as coroutines do. Return probes are
 * not safe in such a program. Only x86 and arm64 code is examined.
 */
#pragma once

#include "program/code/program.h"

/* From the least dangerous to the most. 0 is left to mean "not yet known" in struct program. */
enum stack_switching {
	STACK_IS_KEPT = 1,
	STACK_JUMPED_TO, /* it jumps as longjmp() does: harmless unless the stack is another one */
	STACK_ENTERED,	 /* it goes on, with a call or a return, on a stack that it was given */
	STACK_SWAPPED,	 /* it also saves the old stack pointer to come back to, as coroutines do */
};

/*
 * The most dangerous thing that any of the file's code does. The answer is kept in @program. Go
 * programs and the C library are not examined, and give STACK_IS_KEPT.
 */
enum stack_switching find_stack_switching(struct program *program);
