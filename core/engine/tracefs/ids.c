// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/ids.h"

#include <errno.h>

#include "engine/tracefs/private_names.h"
#include "notes/store.h"

/* Reading an id costs as much as defining an event, so a large wildcard goes without. */
#define MOST_EVENTS 256
#define MOST_HOLDERS 32

static unsigned int id_of(struct change *change, const struct event *event)
{
	const char *id = try_read_file(
		change->arena, text_format(change->arena, "%s/events/%s/%s/id",
					   change->tracefs->path, event->group, event->name));

	return id ? strtoul(id, NULL, 10) : 0;
}

void learn_ids(struct change *change, const struct events *events)
{
	if (events->count <= MOST_EVENTS)
		vec_each(event, events)
			(*event)->id = id_of(change, *event);
}

static unsigned int highest_old_id(struct arena *arena, const struct lowered_events *events)
{
	unsigned int highest = 0;
	struct notes notes = {};

	if (events->count > MOST_EVENTS || !vec_find(each, events, each->event->fields.count))
		return 0;
	notes_load(arena, notes_folder(), &notes);
	vec_each(lowered, events) {
		const struct event *event = lowered->event;
		const struct events *earlier =
			notes_named(arena, &notes, event->group, event->name);

		vec_each(old, earlier)
			if (lowered->state != SDTPROBE_UNCHANGED &&
			    (*old)->fields.count == event->fields.count &&
			    (!equal((*old)->probe, event->probe) ||
			     !equal((*old)->sites.at[0].file->build_id,
				    event->sites.at[0].file->build_id)))
				highest = MAXIMUM(highest, (*old)->id);
	}
	return highest;
}

void reserve_old_ids(struct id_holders *holders, const struct lowered_events *events)
{
	struct change *change = holders->change;
	unsigned int highest = highest_old_id(change->arena, events);

	while (highest && holders->made.count < MOST_HOLDERS) {
		/* The next run clears up a private group, if this one is killed. */
		struct event event = {
			.group = private_group(change->arena),
			.name = text_format(change->arena, "id%zu", holders->made.count),
			.is_kernel = events->at[0].event->is_kernel,
		};

		vec_push(change->arena, &holders->made, event);
		if (change_define(change, &event, &events->at[0].event->sites.at[0]) ||
		    id_of(change, &event) >= highest)
			break;
	}
}

static void release_id(struct change *change, const struct event *event)
{
	int number = change_remove(change, kind_of_event(event), event->group, event->name);

	if (number && number != ENOENT)
		best_effort(say(change->tracefs->context, SDTPROBE_WARNING,
				"%s:%s is left behind; the next add removes it", event->group,
				event->name));
}

void release_ids(void *object)
{
	struct id_holders *holders = object;

	vec_each(event, &holders->made)
		release_id(holders->change, event);
}
