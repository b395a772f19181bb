// SPDX-License-Identifier: LGPL-2.1-or-later
#include "kernel/private.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

const char *private_group(struct arena *arena)
{
	return text_format(arena, PRIVATE_PREFIX "%d", getpid());
}

bool is_private_name(const char *name)
{
	const char *digits = after_prefix(name, PRIVATE_PREFIX);

	return digits && is_digit(*digits) && !digits[strspn(digits, "0123456789_")];
}

int remove_group(struct change *change, const char *group)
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

int remove_instance(struct arena *arena, const struct tracefs *tracefs, const char *name)
{
	return rmdir(text_format(arena, "%s/instances/%s", tracefs->path, name)) && errno != ENOENT
		       ? errno
		       : 0;
}

/* A live trace holds its instance open, so whichever can be removed was abandoned. */
void clear_abandoned(struct change *change)
{
	struct strings names = list_folder(
		change->arena, tracefs_path(change->arena, change->tracefs, "instances"));

	vec_each(site, &change->listed)
		if (is_private_name(site->group))
			vec_push(change->arena, &names, site->group);
	strings_sort_unique(&names);
	vec_each(name, &names)
		if (is_private_name(*name) &&
		    !remove_instance(change->arena, change->tracefs, *name) &&
		    !remove_group(change, *name))
			say(change->tracefs->context, SDTPROBE_NOTE,
			    "cleared up after the killed trace %s", *name);
}

bool is_of_running_trace(struct change *change, const char *group)
{
	return is_private_name(group) && remove_instance(change->arena, change->tracefs, group);
}

void clear_abandoned_traces(const struct tracefs *tracefs)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct strings groups = list_folder(scratch, tracefs_path(scratch, tracefs, "events"));
	struct strings instances =
		list_folder(scratch, tracefs_path(scratch, tracefs, "instances"));
	SCOPED_CHANGE(change);

	if ((vec_find(name, &groups, is_private_name(*name)) ||
	     vec_find(name, &instances, is_private_name(*name))) &&
	    !failed(change_begin(scratch, tracefs, &change)))
		clear_abandoned(&change);
}
