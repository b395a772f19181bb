// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/private_events.h"

#include <errno.h>
#include <fcntl.h>

#include "engine/tracefs/private_names.h"
#include "engine/tracefs/transaction.h"

/* The kernel's internal errno, which libc has no name for. */
#define ENOTSUPP 524

void private_events_begin(struct change *change, struct private_events *own)
{
	const struct tracefs *tracefs = own->tracefs = change->tracefs;

	clear_abandoned(change);
	for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
		own->events_files[kind] = events_file_path(tracefs->context->arena, tracefs, kind);
	own->group = unused_private_name(change);
}

err_t private_events_define(struct change *change, struct private_events *own,
			    struct lowered_events *events)
{
	struct arena *arena = own->tracefs->context->arena;

	vec_each(lowered, events) {
		lowered->event->group = own->group;
		lowered->event->name =
			text_format(arena, "%s_%s", own->group, lowered->event->name);
	}
	own->events = events_of(arena, events);
	return add_events(change, events);
}

/*
 * The lines of kprobe_profile are NAME HITS MISSED. It shows no
 * groups, which is why the name of a private event starts with that of its group.
 */
uint64_t private_events_missed(const struct private_events *own, const struct map *others)
{
	SCRATCH(scratch, own->tracefs->context->arena);
	char *text = try_read_file(scratch, tracefs_path(scratch, own->tracefs, "kprobe_profile"));
	uint64_t missed = 0;

	for (char *line; (line = next_line(&text));) {
		struct strings words = text_split(scratch, line, " ");
		const char *name = words.count == 3 ? words.at[0] : "";

		if (after_prefix(after_prefix(name, own->group) ?: "", "_e") ||
		    map_get(others, name))
			missed += strtoull(words.at[2], NULL, 10);
	}
	return missed;
}

int private_events_remove(const struct private_events *own)
{
	int last_error = 0;

	vec_each(event, &own->events) {
		SCOPED_FD(fd, open(own->events_files[kind_of_event(*event)],
				   O_WRONLY | O_APPEND | O_CLOEXEC));
		int number = fd < 0 ? errno : remove_definition(fd, own->group, (*event)->name);

		last_error = number && number != ENOENT ? number : last_error;
	}
	return last_error;
}

err_t private_events_left(const struct private_events *own, int number)
{
	errno = number;
	return with_hint(
		fail_errno("cannot remove all of the private instance and events called %s",
			   own->group),
		"the next trace or add will try again");
}

err_t explain_enabling(int number, const char *name)
{
	if (number != ENOTSUPP && number != EINTR)
		return NULL;
	return fail(SDTPROBE_EKERNEL, "the kernel will not enable %s: %s", name ?: "the probes",
		    number == EINTR ? "perf is using it, and a uprobe event cannot serve both"
				    : "it cannot probe one of the instructions");
}
