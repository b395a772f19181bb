// SPDX-License-Identifier: LGPL-2.1-or-later
#include "kernel/ids.h"

#include "kernel/private.h"
#include "notes/store.h"

/* Reading an id costs as much as defining an event, so a large wildcard goes without. */
#define MOST_EVENTS 256
#define MOST_STAND_INS 32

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

static unsigned int highest_old_id(struct arena *arena, const struct events *events)
{
	unsigned int highest = 0;
	struct notes notes = {};

	if (events->count > MOST_EVENTS || !vec_find(event, events, (*event)->fields.count))
		return 0;
	notes_load(arena, notes_folder(), &notes);
	vec_each(event, events) {
		const struct events *earlier =
			notes_named(arena, &notes, (*event)->group, (*event)->name);

		vec_each(old, earlier)
			if ((*event)->state != SDTPROBE_UNCHANGED &&
			    (*old)->fields.count == (*event)->fields.count &&
			    (!equal((*old)->probe, (*event)->probe) ||
			     !equal((*old)->sites.at[0].file->build_id,
				    (*event)->sites.at[0].file->build_id)))
				highest = MAXIMUM(highest, (*old)->id);
	}
	return highest;
}

/* Never enabled, and in a private group, which the next run clears up if this one is killed. */
static struct event stand_in(struct change *change, const struct events *events, size_t number)
{
	return (struct event){ .group = private_group(change->arena),
			       .name = text_format(change->arena, "id%zu", number),
			       .is_kernel = events->at[0]->is_kernel };
}

size_t reserve_old_ids(struct change *change, const struct events *events)
{
	unsigned int highest = highest_old_id(change->arena, events);
	size_t count = 0;

	while (highest && count < MOST_STAND_INS) {
		struct event event = stand_in(change, events, count);

		if (change_define(change, &event, &events->at[0]->sites.at[0]))
			break;
		count++;
		if (id_of(change, &event) >= highest)
			break;
	}
	return count;
}

void release_ids(struct change *change, const struct events *events, size_t count)
{
	while (count--) {
		struct event event = stand_in(change, events, count);

		if (change_remove(change, kind_of_event(&event), event.group, event.name))
			say(change->tracefs->context, SDTPROBE_WARNING,
			    "%s:%s is left behind; the next add removes it", event.group,
			    event.name);
	}
}
