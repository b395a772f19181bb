// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/pids.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/process.h"

/* The inode number that the kernel gives its first pid namespace. */
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define MOST_ROUNDS 32

bool is_in_first_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE;
}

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

/* Writes all threads of @pid, and perhaps of its descendants, to the pid filter called @name. */
static err_t add_to_pid_filter(const struct tracefs *tracefs, const char *instance,
			       const char *name, pid_t pid, bool children_too)
{
	SCRATCH(scratch, tracefs->context->arena);
	const char *file = text_format(scratch, "instances/%s/%s", instance, name);

	if (!is_in_first_pid_namespace())
		return with_hint(fail(SDTPROBE_EREFUSED, "tracefs knows processes by the host's "
							 "ids, and this is a pid namespace"),
				 "trace from the host, or share its pid namespace");
	/*
	 * A thread may start another before it is in the filter, so repeat until no new one turns
	 * up. Each write waits for an RCU grace period, so a round writes all its ids at once.
	 */
	for (int round = 0; round < MOST_ROUNDS; round++) {
		struct strings tasks = live_tasks(scratch, pid, children_too);

		keep_unlisted(scratch, tracefs_path(scratch, tracefs, file), &tasks);
		if (!tasks.count)
			return round ? NULL
				     : fail(SDTPROBE_ENOTFOUND, "there is no process %d", pid);
		errno = tracefs_put(scratch, tracefs, file,
				    strings_join(scratch, &tasks, " ", SIZE_MAX));
		if (errno)
			return fail_errno("cannot write to %s", name);
	}
	say(tracefs->context, SDTPROBE_WARNING,
	    "process %d starts threads faster than they can be listed; some may be missed", pid);
	return NULL;
}

err_t filter_for_process(const struct tracefs *tracefs, const char *instance, pid_t pid)
{
	return add_to_pid_filter(tracefs, instance, "set_event_pid", pid, true);
}

err_t filter_out_self(const struct tracefs *tracefs, const char *instance)
{
	return add_to_pid_filter(tracefs, instance, "set_event_notrace_pid", getpid(), false);
}

size_t count_followed(const struct tracefs *tracefs, const char *instance)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct strings tasks =
		words_in_file(scratch, text_format(scratch, "%s/instances/%s/set_event_pid",
						   tracefs->path, instance));

	/* A zombie is still listed, but its exe link cannot be read. */
	vec_keep(task, &tasks, read_link(scratch, text_format(scratch, "/proc/%s/exe", *task)));
	return tasks.count;
}
