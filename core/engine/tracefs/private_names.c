// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/private_names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/process.h"

const char *private_group(struct arena *arena)
{
	return text_format(arena, PRIVATE_PREFIX "%d", getpid());
}

const char *unused_private_name(const struct change *change)
{
	struct arena *arena = change->tracefs->context->arena;
	const char *name = private_group(arena);

	for (unsigned int n = 1;
	     vec_find(site, &change->listed, equal(site->group, name)) ||
	     may_access(text_format(arena, "%s/instances/%s", change->tracefs->path, name), F_OK);
	     n++)
		name = text_format(arena, "%s_%u", private_group(arena), n);
	return name;
}

int claim_group(struct arena *arena, const struct tracefs *tracefs, const char *group)
{
	int fd = open(text_format(arena, "%s/events/%s", tracefs->path, group),
		      O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		close_scoped(&fd);
	return fd;
}

static bool is_claimed(struct arena *arena, const struct tracefs *tracefs, const char *group)
{
	SCOPED_FD(fd, open(text_format(arena, "%s/events/%s", tracefs->path, group),
			   O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB);
}

bool is_private_name(const char *name)
{
	const char *digits = after_prefix(name, PRIVATE_PREFIX);

	return digits && is_digit(*digits) && !digits[strspn(digits, "0123456789_")];
}

/* These return 0 or an errno. What is gone already is no failure. */
static int remove_instance(struct arena *arena, const struct tracefs *tracefs, const char *name)
{
	return rmdir(text_format(arena, "%s/instances/%s", tracefs->path, name)) && errno != ENOENT
		       ? errno
		       : 0;
}

static int remove_group(struct change *change, const char *group)
{
	const char *last = NULL;
	int problem = 0;

	vec_each(site, &change->listed) {
		int number;

		if (!equal(site->group, group) || equal(site->name, last))
			continue;
		last = site->name;
		number = change_remove(change, site->kind, group, site->name);
		problem = number && number != ENOENT ? number : problem;
	}
	return problem;
}

/*
 * A running trace keeps a file of its instance open, which makes rmdir() fail. So an instance that
 * can be removed was abandoned. A trace without an instance claims its group instead.
 */
void clear_abandoned(struct change *change)
{
	struct strings names = list_folder(
		change->arena, tracefs_path(change->arena, change->tracefs, "instances"));

	vec_each(site, &change->listed)
		if (is_private_name(site->group))
			vec_push(change->arena, &names, site->group);
	strings_sort_unique(&names);
	vec_each(name, &names) {
		if (!is_private_name(*name) || clear_unless_running(change, *name) ||
		    remove_group(change, *name))
			continue;
		vec_keep(site, &change->listed, !equal(site->group, *name));
		say(change->tracefs->context, SDTPROBE_NOTE, "cleared up after the killed trace %s",
		    *name);
	}
}

bool clear_unless_running(struct change *change, const char *group)
{
	return is_private_name(group) && (is_claimed(change->arena, change->tracefs, group) ||
					  remove_instance(change->arena, change->tracefs, group));
}

/*
 * The name holds its owner's pid, and a live owner has a file of its instance open, or
 * uprobe_events or kprobe_events. Inside a pid namespace the owner may be invisible to us.
 */
bool is_abandoned(struct arena *arena, const struct tracefs *tracefs, const char *group)
{
	const char *folder, *instance;
	struct strings fds;

	if (!is_private_name(group) || own_pid_namespace() || is_claimed(arena, tracefs, group))
		return false;
	folder = text_format(arena, "/proc/%ld/fd",
			     strtol(group + strlen(PRIVATE_PREFIX), NULL, 10));
	instance = text_format(arena, "/instances/%s/", group);
	if (may_access(folder, F_OK) && !may_access(folder, R_OK))
		return false;
	fds = list_folder(arena, folder);
	vec_each(fd, &fds) {
		const char *path = read_link(arena, text_format(arena, "%s/%s", folder, *fd));

		/* If we may not see where a descriptor leads, assume that the owner is alive. */
		if (path ? strstr(path, instance) || ends_with(path, "probe_events")
			 : errno == EACCES)
			return false;
	}
	return true;
}

void mention_abandoned_instances(struct arena *arena, const struct tracefs *tracefs,
				 const struct listed_sites *sites)
{
	struct strings names = list_folder(arena, tracefs_path(arena, tracefs, "instances"));

	vec_each(name, &names)
		if (!vec_find(site, sites, equal(site->group, *name)) &&
		    is_abandoned(arena, tracefs, *name))
			say(tracefs->context, SDTPROBE_NOTE,
			    "the instance %s was left behind by a killed trace; the next add or "
			    "trace "
			    "removes it",
			    *name);
}
