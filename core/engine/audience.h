/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whose hits a trace counts. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct pids VEC(pid_t);

/* With neither processes nor a cgroup, it is every process but our own. */
struct audience {
	struct pids processes; /* each with its threads */
	bool with_children;    /* and all its descendants */
	uint64_t cgroup;       /* its id, or 0. Those below it count too */
};

/*
 * A thread may start another before it is followed, so they are listed until no new one turns up.
 */
#define MOST_LISTINGS 32
#define WHY_THREADS_ARE_MISSED \
	"threads are started faster than they can be listed; some may be missed"

/* The ids of the threads that its processes have now, as /proc spells them. */
struct strings audience_threads(struct arena *arena, const struct audience *audience);

static inline bool audience_has_process(const struct audience *audience, pid_t pid)
{
	return vec_find(each, &audience->processes, *each == pid);
}
