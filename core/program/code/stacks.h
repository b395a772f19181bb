/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a file has code that moves a thread to another stack. For x86 and arm64. */
#pragma once

#include "program/code/program.h"

enum stack_switching {
	STACK_IS_KEPT = 1,
	STACK_JUMPED_TO, /* as longjmp() does, which is harmless unless the stack is another one */
	STACK_ENTERED,	 /* it goes on, with a call or a return, on a stack that it was given */
	STACK_SWAPPED,	 /* and keeps the old one to come back to, as coroutines do */
};

/* The most that any of its code does. */
enum stack_switching find_stack_switching(struct program *program);
