// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Settles the names of the events that are about to be added.
 *
 * The kernel takes a definition under an existing name for one more site of that event, which may
 * be somebody else's. So every name is checked first, against the kernel and against the other new
 * events. A name that is taken is an error, unless the options say to replace the event or to add a
 * suffix such as _1.
 */
#include "engine/tracefs/event_names.h"

#include "engine/tracefs/compare.h"
#include "engine/tracefs/event_users.h"
#include "model/names.h"
#include "notes/store.h"

#define MOST_SUFFIXES 1023

struct namer {
	const struct context *context;
	struct arena *arena;
	const struct change *change; /* NULL if the kernel is not to be consulted */
	struct map planned;	     /* the new event that has each "group/name" */
	struct map groups;	     /* the set of groups whose folders have been read */
	struct map in_kernel;	     /* the set of "group/name" in those folders */
	struct map listed;	     /* struct listed_sites of each probe event, by "group/name" */
	struct notes notes;
};

/*
 * Whether any event has the name @key. The list of definitions has only probes, so this also reads
 * the group's folder, which shows static events too.
 */
static bool exists_in_kernel(struct namer *namer, const char *group, const char *key)
{
	struct arena *arena = namer->arena;
	struct strings names = {};

	if (!namer->change)
		return false;
	if (set_add(arena, &namer->groups, group))
		names = list_folder(arena, text_format(arena, "%s/events/%s",
						       namer->change->tracefs->path, group));
	vec_each(name, &names)
		set_add(arena, &namer->in_kernel, event_key(arena, group, *name));
	return map_get(&namer->in_kernel, key) || map_get(&namer->listed, key);
}

/* The option that deletes the event, to complete a hint that says "delete it with". */
static const char *deletion_of(const struct namer *namer, const struct event *event)
{
	return text_format(namer->arena, "%s %s:%s",
			   option_name(namer->context, "sdtprobe_delete()"), event->group,
			   event->name);
}

/* Decides whether the existing event can stay or must be replaced. An enabled one cannot be. */
static err_t plan_replacement(struct namer *namer, struct lowered_event *lowered,
			      const struct listed_sites *listed)
{
	const struct event *event = lowered->event;
	const struct tracefs *tracefs = namer->change->tracefs;
	err_t error;

	lowered->state = is_as_asked(namer->arena, &namer->notes, event, listed)
				 ? SDTPROBE_UNCHANGED
				 : SDTPROBE_REPLACED;
	if (lowered->state == SDTPROBE_UNCHANGED && !event->is_kernel &&
	    !notes_named(namer->arena, &namer->notes, event->group, event->name)->count)
		say(tracefs->context, SDTPROBE_NOTE,
		    "%s:%s has no note to show which file it was set on: if that has been replaced "
		    "since, delete the event and add it again",
		    event->group, event->name);
	if (lowered->state == SDTPROBE_UNCHANGED ||
	    !enabled_in(namer->arena, tracefs, event->group, event->name).count)
		return NULL;
	error = fail(SDTPROBE_EBUSY, "cannot replace %s:%s: %s", event->group, event->name,
		     why_busy(namer->arena, tracefs, event->group, event->name));
	if (held_by_trigger(namer->arena, tracefs, event->group, event->name))
		return error;
	return with_hint(error, "disable it, or delete it with %s %s",
			 option_name(namer->context, "sdtprobe_events_opts.force"),
			 deletion_of(namer, event));
}

static err_t name_is_taken(const struct namer *namer, const struct event *event, const char *key)
{
	err_t error = fail(SDTPROBE_EEXISTS, "event \"%s\" already exists.", event->name);

	if (map_get(&namer->planned, key))
		return with_hint(error,
				 "two of these probes are called %s:%s: name one with "
				 "NAME=, or give %s",
				 event->group, event->name,
				 option_name(namer->context, "sdtprobe_apply_opts.force"));
	if (!map_get(&namer->listed, key))
		return with_hint(error,
				 "%s:%s is one of the kernel's events, and no probe: "
				 "choose another name",
				 event->group, event->name);
	return with_hint(error, "delete it with %s, redefine it with %s, or add another with %s",
			 deletion_of(namer, event),
			 option_name(namer->context, "sdtprobe_apply_opts.replace"),
			 option_name(namer->context, "sdtprobe_apply_opts.force"));
}

static err_t settle_name(struct namer *namer, struct lowered_event *lowered,
			 const struct sdtprobe_apply_opts *opts)
{
	struct event *event = lowered->event;
	const char *wanted = event->name, *key = event_key(namer->arena, event->group, wanted);
	const struct listed_sites *listed = map_get(&namer->listed, key);

	lowered->state = SDTPROBE_PLANNED;
	if (opts->replace && namer->change && listed && !map_get(&namer->planned, key))
		TRY(plan_replacement(namer, lowered, listed));
	for (unsigned int n = 1; !lowered->state && (map_get(&namer->planned, key) ||
						     exists_in_kernel(namer, event->group, key));
	     n++) {
		if (!opts->force)
			return name_is_taken(namer, event, key);
		if (n > MOST_SUFFIXES)
			return with_hint(
				fail(SDTPROBE_EEXISTS, "event \"%s\" already exists.", wanted),
				"so do all %d names with a suffix: choose another with NAME=",
				MOST_SUFFIXES);
		event->name = clean_name(namer->context->arena, wanted,
					 text_format(namer->arena, "_%u", n), LONGEST_EVENT_NAME);
		key = event_key(namer->arena, event->group, event->name);
	}
	*map_place(namer->arena, &namer->planned, key) = event;
	return NULL;
}

err_t settle_names(const struct context *context, struct arena *arena, const struct change *change,
		   struct lowered_events *events, const struct sdtprobe_apply_opts *opts)
{
	struct namer namer = { .context = context, .arena = arena, .change = change };

	for (size_t i = 0; change && i < change->listed.count; i++) {
		const struct listed_site *site = &change->listed.at[i];
		void **sites =
			map_place(arena, &namer.listed, event_key(arena, site->group, site->name));

		if (!*sites)
			*sites = arena_alloc(arena, 1, sizeof(struct listed_sites));
		vec_push(arena, (struct listed_sites *)*sites, *site);
	}
	if (opts->replace && namer.listed.count)
		notes_load(arena, notes_folder(), &namer.notes);
	vec_each(lowered, events)
		TRY(settle_name(&namer, lowered, opts));
	return NULL;
}
