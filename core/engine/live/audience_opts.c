// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/live/audience_opts.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"

/* The second is where systemd mounts version 2 beside version 1. */
static const char *const cgroup_roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

/* A cgroup's id is the inode number of its folder. */
static err_t find_cgroup(struct arena *arena, const char *name, uint64_t *id)
{
	const char *below_root = after_prefix(name, "0::") ?: name;
	bool exists = false;

	for (size_t i = 0; *name && i < ARRAY_SIZE(cgroup_roots); i++) {
		const char *path = text_format(arena, "%s%s", cgroup_roots[i], below_root);
		struct statfs filesystem;
		struct stat status;

		if (stat(path, &status) || statfs(path, &filesystem))
			continue;
		exists = true;
		if (filesystem.f_type == CGROUP2_SUPER_MAGIC && S_ISDIR(status.st_mode)) {
			*id = status.st_ino;
			return NULL;
		}
	}
	return with_hint(fail(SDTPROBE_ENOTFOUND,
			      exists ? "'%s' is not the folder of a cgroup of version 2"
				     : "there is no cgroup '%s'",
			      name),
			 "give its folder, or the path that /proc/PID/cgroup shows");
}

/* Without this, the threads and children that /proc lists would be those of other processes. */
static err_t check_proc(struct arena *arena)
{
	if (equal(read_link(arena, "/proc/self"), text_format(arena, "%d", getpid())))
		return NULL;
	return with_hint(fail(SDTPROBE_EREFUSED, "/proc is not that of this pid namespace"),
			 "mount its own, as unshare --mount-proc does");
}

/* The id of a thread stands for its process. */
static err_t add_process(struct arena *arena, struct audience *audience, pid_t id)
{
	const char *status = try_read_file(arena, text_format(arena, "/proc/%d/status", id));
	const char *group = status ? strstr(status, "\nTgid:") : NULL;

	if (!group)
		return fail(SDTPROBE_ENOTFOUND, "there is no process %d", id);
	id = (pid_t)strtol(group + strlen("\nTgid:"), NULL, 10);
	if (!audience_has_process(audience, id))
		vec_push(arena, &audience->processes, id);
	return NULL;
}

err_t audience_of(const struct context *context, const struct sdtprobe_trace_opts *opts,
		  struct audience *audience)
{
	struct arena *arena = context->arena;

	*audience = (struct audience){ .with_children = !opts->no_inherit };
	TRY(check_proc(arena));
	if (opts->pid)
		TRY(add_process(arena, audience, opts->pid));
	for (size_t i = 0; i < opts->more_pid_count; i++)
		TRY(add_process(arena, audience, opts->more_pids[i]));
	return opts->cgroup ? find_cgroup(arena, opts->cgroup, &audience->cgroup) : NULL;
}
