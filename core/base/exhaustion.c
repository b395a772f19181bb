// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/exhaustion.h"

#include <errno.h>
#include <stdlib.h>

static __thread struct guard *innermost_guard;
static __thread struct cleanup *innermost_cleanup;

struct cleanup *cleanup_push(struct cleanup *cleanup)
{
	struct cleanup *outer = innermost_cleanup;

	innermost_cleanup = cleanup;
	return outer;
}

void cleanup_pop(struct cleanup *cleanup)
{
	innermost_cleanup = cleanup->outer;
	cleanup->run(cleanup->object);
}

void guard_enter(struct guard *guard)
{
	guard->outer = innermost_guard;
	guard->cleanups = innermost_cleanup;
	innermost_guard = guard;
}

void guard_leave(struct guard *guard)
{
	innermost_guard = guard->outer;
}

static _Noreturn void bail_out(int cause)
{
	if (!innermost_guard)
		abort();
	while (innermost_cleanup != innermost_guard->cleanups)
		cleanup_pop(innermost_cleanup);
	errno = cause;
	longjmp(innermost_guard->way_out, 1);
}

_Noreturn void out_of_memory(void)
{
	bail_out(ENOMEM);
}

void bail_out_if_exhausted(void)
{
	if (innermost_guard && (errno == ENOMEM || errno == EMFILE || errno == ENFILE))
		bail_out(errno);
}
