// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/audience.h"

#include "base/process.h"

struct strings audience_threads(struct arena *arena, const struct audience *audience)
{
	struct strings all = {};

	vec_each(pid, &audience->processes) {
		struct strings threads = live_tasks(arena, *pid, audience->with_children);

		vec_each(thread, &threads)
			vec_push(arena, &all, *thread);
	}
	return all;
}
