// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/timed_names.h"

#include "base/map.h"
#include "base/text.h"

/* A site in the kernel keeps no address, only its symbol and offset. */
static bool is_same_site(const struct site *a, const struct site *b)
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

struct events settle_timed_events(struct arena *arena, const struct events *events)
{
	struct map named = {}, repeated = {};
	struct events kept = {};

	vec_each(event, events)
		if ((*event)->entry == *event && !claim_name(arena, &named, *event))
			set_add_number(arena, &repeated, (uintptr_t)*event);
	vec_each(each, events) {
		struct event *event = *each;

		if (map_get_number(&repeated, (uintptr_t)event->entry))
			continue;
		if (event->entry)
			event->name =
				text_format(arena, "%s%s", event->entry->name,
					    event->edge == SDTPROBE_EDGE_RETURN ? "__return" : "");
		vec_push(arena, &kept, event);
	}
	return kept;
}
