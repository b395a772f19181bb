// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/timed_names.h"

#include "base/map.h"
#include "base/text.h"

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

/* False if the same function has the name already. */
static bool claim_name(struct arena *arena, struct map *named, struct event *entry)
{
	const char *wanted = entry->name;

	for (unsigned int n = 1;; n++) {
		void **holder = map_place(arena, named,
					  text_format(arena, "%s:%s", entry->group, entry->name));

		if (!*holder) {
			*holder = entry;
			return true;
		}
		if (has_same_sites(*holder, entry))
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

	/* An entry whose sites differ in layout is several events, and the first speaks for all. */
	vec_each(lowered, events)
		if (begins_pair(lowered) &&
		    set_add_number(arena, &seen, (uintptr_t)lowered->planned) &&
		    claim_name(arena, &named, lowered->event))
			*map_place_number(arena, &names.entry_names, (uintptr_t)lowered->planned) =
				(void *)lowered->event->name;
	vec_each(lowered, events) {
		const char *entry_name = entry_name_of(&names, lowered);
		struct event *event = lowered->event;

		if (entry_name)
			event->name =
				text_format(arena, "%s%s", entry_name,
					    event->edge == SDTPROBE_EDGE_RETURN ? "__return" : "");
		if (entry_name || !lowered->planned || !lowered->planned->entry)
			vec_push(arena, &names.events, *lowered);
	}
	return names;
}

struct hit_type hit_type_of(struct arena *arena, const struct timed_names *names,
			    const struct lowered_event *lowered)
{
	const char *entry_name = entry_name_of(names, lowered);
	const struct event *event = lowered->event;

	return (struct hit_type){ .name = text_format(arena, "%s:%s", event->group, event->name),
				  .edge = entry_name ? event->edge : SDTPROBE_EDGE_NONE,
				  .entry_name = entry_name ? text_format(arena, "%s:%s",
									 event->group, entry_name)
							   : NULL,
				  .event = event,
				  .condition = lowered->condition,
				  .operand_count = lowered->operand_count };
}
