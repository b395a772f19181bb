/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What happens when memory or file descriptors run out.
 *
 * Either can happen almost anywhere, and most callers would mistake the failure for an answer: a
 * library that cannot be opened looks like one that lacks the function. So neither is returned to
 * the caller. Control jumps back to the innermost guarded() (base/error.h), which every public
 * entry point sets up, and becomes an error there. That jump is called bailing out.
 *
 *	static err_t work(struct arena *arena)
 *	{
 *		SCRATCH(scratch, arena);
 *		SCOPED_FD(fd, open(...));
 *
 *		text_copy(scratch, ...);	<- malloc() fails in here
 *		...
 *	}
 *
 *	error = guarded(work(arena));
 *
 * The descriptor is closed, the scratch arena is freed, the rest of work() is skipped, and the
 * error is "out of memory".
 *
 * The jump is a longjmp(), which does not run the compiler's cleanup attribute. So whatever a
 * function must undo is declared with ON_SCOPE_EXIT(), as both macros above do. That also links the
 * cleanup into a list that each thread keeps. A normal exit from the block unlinks and runs it.
 * Bailing out runs all that were linked since the guard was entered, newest first, and only then
 * jumps, so their stack frames are still intact.
 */
#pragma once

#include <setjmp.h>

#include "base/macros.h"

struct cleanup {
	struct cleanup *outer;
	void (*run)(void *object); /* it must not bail out */
	void *object;
};

/* For ON_SCOPE_EXIT(). Makes @cleanup the innermost, and returns the one that was. */
struct cleanup *cleanup_push(struct cleanup *cleanup);
/* Unlinks @cleanup, which must be the innermost, and runs it. */
void cleanup_pop(struct cleanup *cleanup);

/*
 * Calls function(object) when the block is left, normally or by bailing out. @object is evaluated
 * here, not then. @name only has to be unique within the block.
 */
#define ON_SCOPE_EXIT(name, function, object)                                                      \
	struct cleanup name##_cleanup                                                              \
		__attribute__((cleanup(cleanup_pop))) = { cleanup_push(&name##_cleanup), function, \
							  object }

/* A place that bailing out can jump to. Use it through guarded(). */
struct guard {
	jmp_buf way_out;
	struct guard *outer;
	struct cleanup *cleanups; /* those that were pending when it was entered */
};

void guard_enter(struct guard *guard);
void guard_leave(struct guard *guard);

/* Bails out, with ENOMEM in errno. Outside any guard it aborts. */
_Noreturn void out_of_memory(void);
/*
 * To be called after a libc function has failed: bails out if errno says that memory or descriptors
 * ran out. Outside any guard it does nothing.
 */
void bail_out_if_exhausted(void);
