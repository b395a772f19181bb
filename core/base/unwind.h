/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Running out of memory or of descriptors.
 *
 * Either can happen almost anywhere, and most callers would mistake it for an answer: a library
 * that cannot be opened looks like one that lacks the function. So neither is returned. Control
 * goes back to the innermost guarded(), which every public entry point sets up, and that makes an
 * error of it.
 *
 * The jump is a longjmp(), which knows nothing of the cleanup attribute. Whatever a function must
 * undo is therefore declared with ON_SCOPE_EXIT(), which runs on either way out.
 */
#pragma once

#include <setjmp.h>

#include "base/macros.h"

struct cleanup {
	struct cleanup *outer;
	void (*run)(void *object); /* it must not unwind */
	void *object;
};

/* Returns the one that was innermost. */
struct cleanup *cleanup_push(struct cleanup *cleanup);
void cleanup_pop(struct cleanup *cleanup);

/* Calls function(object) at the end of the block. @name need only be unique there. */
#define ON_SCOPE_EXIT(name, function, object)                                                      \
	struct cleanup name##_cleanup                                                              \
		__attribute__((cleanup(cleanup_pop))) = { cleanup_push(&name##_cleanup), function, \
							  object }

struct guard {
	jmp_buf unwind;
	struct guard *outer;
	struct cleanup *cleanups; /* those that were pending when it was entered */
};

void guard_enter(struct guard *guard);
void guard_leave(struct guard *guard);

/* These leave the cause in errno. */
_Noreturn void out_of_memory(void);
/* For after a call has failed: unwinds if errno says that memory or descriptors ran out. */
void unwind_if_exhausted(void);
