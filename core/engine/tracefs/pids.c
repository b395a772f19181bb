// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/pids.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/process.h"

/* Reduces @tasks to those that are alive, and not yet in the pid filter at @path. */
static void keep_unlisted(struct arena *arena, const char *path, struct strings *tasks)
{
	struct strings words = words_in_file(arena, path);
	struct map listed = {};

	vec_each(word, &words)
		set_add(arena, &listed, *word);
	/*
	 * The kernel takes a task off the list when it ends. If we wrote its id again after that,
	 * the id would stay for ever.
	 */
	vec_keep(task, tasks,
		 !map_get(&listed, *task) &&
			 may_access(text_format(arena, "/proc/%s", *task), F_OK));
}

/* Writes all the audience's threads to the pid filter called @name. */
static err_t add_to_pid_filter(const struct tracefs *tracefs, const char *instance,
			       const char *name, const struct audience *audience)
{
	SCRATCH(scratch, tracefs->context->arena);
	const char *file = text_format(scratch, "instances/%s/%s", instance, name);

	if (own_pid_namespace())
		return with_hint(fail(SDTPROBE_EREFUSED, "tracefs knows processes by the host's "
							 "ids, and this is a pid namespace"),
				 "the BPF engine works here, but not for events that exist; trace "
				 "those from the host, or share its pid namespace");
	/* Each write waits for an RCU grace period, so a round writes all its ids at once. */
	for (int round = 0; round < MOST_LISTINGS; round++) {
		struct strings tasks = audience_threads(scratch, audience);

		keep_unlisted(scratch, tracefs_path(scratch, tracefs, file), &tasks);
		if (!tasks.count)
			return NULL;
		errno = tracefs_put(scratch, tracefs, file,
				    strings_join(scratch, &tasks, " ", SIZE_MAX));
		if (errno)
			return fail_errno("cannot write to %s", name);
	}
	say(tracefs->context, SDTPROBE_WARNING, WHY_THREADS_ARE_MISSED);
	return NULL;
}

err_t filter_for_audience(const struct tracefs *tracefs, const char *instance,
			  const struct audience *audience)
{
	struct audience ourselves = { .processes = { &(pid_t){ getpid() }, 1, 0 } };

	return audience->processes.count
		       ? add_to_pid_filter(tracefs, instance, "set_event_pid", audience)
		       : add_to_pid_filter(tracefs, instance, "set_event_notrace_pid", &ourselves);
}

struct strings followed_threads(struct arena *arena, const struct tracefs *tracefs,
				const char *instance)
{
	return words_in_file(arena, text_format(arena, "%s/instances/%s/set_event_pid",
						tracefs->path, instance));
}
