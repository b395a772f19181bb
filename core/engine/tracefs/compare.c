// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/compare.h"

#include "engine/tracefs/spelling.h"

struct listed_sites sites_of_event(struct arena *arena, const struct listed_sites *all,
				   const char *group, const char *name)
{
	struct listed_sites sites = {};

	vec_each(site, all)
		if (equal(site->name, name) && equal(site->group, group))
			vec_push(arena, &sites, *site);
	return sites;
}

/*
 * Whether these are one file with the same contents. The inode alone is not enough: an enabled
 * probe keeps running the instruction that it displaced, whatever is written over the file.
 */
static bool is_same_code(const struct probed_file *a, const struct probed_file *b)
{
	return a->inode == b->inode && a->device == b->device && a->size == b->size &&
	       (a->build_id ? equal(a->build_id, b->build_id) : a->modified_ns == b->modified_ns);
}

static bool is_same_place(struct arena *arena, const struct notes *notes,
			  const struct event_site *site, const struct listed_site *listed)
{
	const struct event_site *noted;

	if (listed->kind == KPROBE)
		return equal(site->symbol, listed->place) ||
		       equal(site->symbol, text_format(arena, "%s+0", listed->place));
	if (site->offset.bytes != listed->offset.bytes ||
	    site->semaphore.bytes != listed->semaphore.bytes)
		return false;
	/* The kernel lists the path as it was written. Only a note says which file that was. */
	noted = notes_site(arena, notes, listed->group, listed->name, listed->place,
			   listed->offset);
	if (!noted)
		return equal(site->file->path, listed->place);
	return is_same_code(noted->file, site->file);
}

static bool is_defined_as(struct arena *arena, const struct notes *notes, const struct event *event,
			  const struct listed_sites *listed)
{
	if (listed->count != event->sites.count || listed->at[0].kind != kind_of_event(event) ||
	    listed->at[0].is_return != event->is_return ||
	    (event->maxactive && event->maxactive != listed->at[0].maxactive))
		return false;
	vec_each(site, &event->sites) {
		const char *arguments = spell_arguments(arena, event, site);

		if (!vec_find(each, listed,
			      equal(each->arguments, arguments) &&
				      is_same_place(arena, notes, site, each)))
			return false;
	}
	return true;
}

const struct event *note_on_listed(struct arena *arena, const struct notes *notes,
				   const struct listed_sites *listed)
{
	const struct events *named;
	struct event **found;

	if (!listed->count)
		return NULL;
	named = notes_named(arena, notes, listed->at[0].group, listed->at[0].name);
	found = vec_find(event, named,
			 is_defined_as(arena, notes, *event, listed) &&
				 !file_staleness((*event)->sites.at[0].file));
	return found ? *found : NULL;
}

bool is_as_asked(struct arena *arena, const struct notes *notes, const struct event *event,
		 const struct listed_sites *listed)
{
	const struct event *noted = note_on_listed(arena, notes, listed);

	if (!is_defined_as(arena, notes, event, listed))
		return false;
	for (size_t i = 0; noted && i < MINIMUM(event->fields.count, noted->fields.count); i++)
		if (!is_same_display(&event->fields.at[i].display, &noted->fields.at[i].display))
			return false;
	/* Two expressions over the same registers have the same fields. */
	if (!noted)
		return !event->formulas.count;
	return event->formulas.count == noted->formulas.count &&
	       !vec_find(each, &event->formulas,
			 !formula_equal(each, &noted->formulas.at[each - event->formulas.at]));
}
