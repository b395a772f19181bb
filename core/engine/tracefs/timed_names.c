// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/timed_names.h"

#include "base/map.h"
#include "base/text.h"
#include "model/names.h"

/* A site in the kernel keeps no address, only its symbol and offset. */
static bool is_same_site(const struct event_site *a, const struct event_site *b)
{
	return a->address == b->address && equal(a->symbol, b->symbol) &&
	       a->file->inode == b->file->inode && equal(a->file->path, b->file->path);
}

static bool has_same_sites(const struct event *a, const struct event *b)
{
	return a->sites.count == b->sites.count &&
	       !vec_find(site, &a->sites, !is_same_site(site, &b->sites.at[site - a->sites.at]));
}

/* Whether timing the same function for @other would show all that @lowered asks for. */
static bool adds_nothing(const struct lowered_event *lowered, const struct lowered_event *other)
{
	const struct planned_event *a = lowered->planned, *b = other->planned;

	if (!has_same_sites(lowered->event, other->event))
		return false;
	return a->rules.is_inner ||
	       (!a->rules.is_span && !b->rules.is_span && !a->rules.has_condition &&
		!b->rules.has_condition && equal(a->asked_values, b->asked_values));
}

/* False if it need not be probed, since the same function has the name already. */
static bool claim_name(struct arena *arena, struct map *named, const struct lowered_event *lowered)
{
	struct event *entry = lowered->event;
	const char *wanted = entry->name;

	for (unsigned int n = 1;; n++) {
		void **holder = map_place(arena, named,
					  text_format(arena, "%s:%s", entry->group, entry->name));

		if (!*holder) {
			*holder = (void *)lowered;
			return true;
		}
		if (adds_nothing(lowered, *holder))
			return false;
		entry->name = text_format(arena, "%s_%u", wanted, n);
	}
}

/* NULL unless the event is one of a pair. */
static const char *entry_name_of(const struct timed_names *names,
				 const struct lowered_event *lowered)
{
	const struct planned_event *entry = lowered->planned ? lowered->planned->entry : NULL;

	return entry ? map_get_number(&names->entry_names, (uintptr_t)entry) : NULL;
}

struct timed_names settle_timed_names(struct arena *arena, const struct lowered_events *events)
{
	struct timed_names names = {};
	struct map named = {}, seen = {};

	/*
	 * An entry whose sites differ in layout is several events, and the first speaks for all.
	 * The root of one tree may be beneath another, and must stay a root.
	 */
	for (int is_inner = 0; is_inner <= 1; is_inner++)
		vec_each(lowered, events)
			if (begins_pair(lowered) && lowered->planned->rules.is_inner == is_inner &&
			    set_add_number(arena, &seen, (uintptr_t)lowered->planned) &&
			    claim_name(arena, &named, lowered))
				*map_place_number(arena, &names.entry_names,
						  (uintptr_t)lowered->planned) =
					(void *)lowered->event->name;
	vec_each(lowered, events) {
		const char *entry_name = entry_name_of(&names, lowered);
		struct event *event = lowered->event;

		if (entry_name)
			event->name = text_format(
				arena, "%s%s", entry_name,
				event->edge == SDTPROBE_EDGE_RETURN ? RETURN_SUFFIX : "");
		if (entry_name || !lowered->planned || !lowered->planned->entry)
			vec_push(arena, &names.events, *lowered);
	}
	return names;
}

static const char *subject_of(struct arena *arena, const struct lowered_event *lowered)
{
	const struct planned_event *planned = lowered->planned;

	planned = planned && planned->entry ? planned->entry : planned;
	if (!planned || planned->given_name)
		return planned ? planned->given_name : lowered->event->name;
	if (planned->line)
		return text_format(arena, "%s:%u", planned->subject, planned->line);
	return planned->sites.at[0].is_return_probe || planned->edge == SDTPROBE_EDGE_RETURN
		       ? text_format(arena, "%s%%return", planned->subject)
		       : planned->subject;
}

struct hit_type hit_type_of(struct arena *arena, const struct timed_names *names,
			    const struct lowered_event *lowered, const struct site *site)
{
	const char *entry_name = entry_name_of(names, lowered);
	const struct event *event = lowered->event;
	struct hit_type type = { .name = text_format(arena, "%s:%s", event->group, event->name),
				 .subject = subject_of(arena, lowered),
				 .event = event };

	if (site)
		hit_type_take_site(&type, site);
	if (entry_name) {
		type.edge = event->edge;
		type.entry_name = text_format(arena, "%s:%s", event->group, entry_name);
		type.rules = lowered->planned->rules;
	}
	return type;
}
