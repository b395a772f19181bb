// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/change.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "engine/tracefs/spelling.h"

err_t change_begin(struct arena *arena, const struct tracefs *tracefs, struct change *change)
{
	change->tracefs = tracefs;
	change->arena = arena;
	for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
		const char *path = events_file_path(arena, tracefs, kind);

		change->files[kind] = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
		if (change->files[kind] < 0 && errno != ENOENT) {
			bail_out_if_exhausted();
			return explain_denial(arena, tracefs,
					      fail_errno("cannot write to %s", path));
		}
	}
	TRY(lock_take(tracefs, &change->lock));
	return tracefs_list(arena, tracefs, &change->listed);
}

void change_end(void *object)
{
	struct change *change = object;

	for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
		close_scoped(&change->files[kind]);
	lock_release(&change->lock);
}

int change_write(struct change *change, enum probe_kind kind, const char *line)
{
	return put_whole(change->files[kind], line);
}

int change_define(struct change *change, const struct event *event, const struct event_site *site)
{
	return change_write(
		change, kind_of_event(event),
		text_format(change->arena, "%s\n", spell_definition(change->arena, event, site)));
}

int remove_definition(int fd, const char *group, const char *name)
{
	char line[256];
	int number;

	/* Without a group, the kernel would delete that name in every group. */
	if (!*group || !*name ||
	    snprintf(line, sizeof(line), "-:%s/%s\n", group, name) >= (int)sizeof(line))
		return EINVAL;
	number = put_whole(fd, line);
	/* Nothing else can undo a change, so try again after a failure that may be transient. */
	return !number || number == EBUSY || number == ENOENT ? number : put_whole(fd, line);
}

int change_remove(struct change *change, enum probe_kind kind, const char *group, const char *name)
{
	return remove_definition(change->files[kind], group, name);
}

bool change_is_interrupted(const struct change *change)
{
	return lock_is_interrupted(&change->lock);
}

bool change_should_stop(struct change *change)
{
	return !(change->steps++ % 16) && change_is_interrupted(change);
}
