// SPDX-License-Identifier: LGPL-2.1-or-later
#include "notes/cache.h"

#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

static const char *cache_folder(struct arena *arena)
{
	const char *folder = secure_getenv("SDTPROBE_CACHE");

	return folder && *folder ? folder : text_format(arena, "%s/cache", notes_folder());
}

static const char *build_id_of(const struct event *event)
{
	return event->sites.at[0].file->build_id;
}

static const char *file_name(struct arena *arena, const char *build_id)
{
	return text_format(arena, "%.*s" NOTE_SUFFIX, (int)word_length(build_id), build_id);
}

struct events cache_read(struct arena *arena, const char *build_id)
{
	struct events events = {};
	SCOPED_FD(folder, -1);

	if (!failed(open_private_folder(arena, cache_folder(arena), false, &folder)))
		notes_read_file(arena, folder, file_name(arena, build_id), &events);
	/* The file may have been renamed, so check the build id that each site records. */
	vec_keep(event, &events,
		 !vec_find(site, &(*event)->sites, !equal(site->file->build_id, build_id)));
	return events;
}

struct events cache_read_all(struct arena *arena)
{
	struct notes notes = {};

	notes_load(arena, cache_folder(arena), &notes);
	vec_keep(event, &notes.events, build_id_of(*event));
	return notes.events;
}

static bool is_superseded(const struct event *kept, const struct event *changed, bool by_probe)
{
	return by_probe ? equal(kept->probe, changed->probe)
			: equal(kept->group, changed->group) && equal(kept->name, changed->name);
}

/*
 * Rewrites the cache of the build that @changed is for, under a lock. The events in @added replace
 * those of the same probe text. If there are none, @changed itself is removed.
 */
static err_t update_cache_file(struct arena *arena, const struct event *changed,
			       const struct events *added)
{
	const char *name = file_name(arena, build_id_of(changed));
	struct events events = {};
	SCOPED_FD(folder, -1);

	TRY(open_private_folder(arena, cache_folder(arena), true, &folder));
	if (flock(folder, LOCK_EX))
		return fail_errno("cannot lock %s", cache_folder(arena));
	if (!notes_read_file(arena, folder, name, &events) &&
	    !faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW))
		return with_hint(fail(SDTPROBE_EFILE, "%s/%s is damaged, or from a later release",
				      cache_folder(arena), name),
				 "remove it to start afresh");
	vec_keep(event, &events, !is_superseded(*event, changed, added->count));
	vec_each(event, added)
		vec_push(arena, &events, *event);
	if (events.count)
		return notes_write_file(arena, folder, name, note_write(arena, &events));
	unlinkat(folder, name, 0);
	return NULL;
}

err_t cache_store(struct arena *arena, const struct events *events)
{
	return update_cache_file(arena, events->at[0], events);
}

err_t cache_remove(struct arena *arena, const struct event *event)
{
	return update_cache_file(arena, event, &(struct events){});
}
