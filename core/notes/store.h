/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The notes on disk. The kernel keeps only an event's definition, so whatever else is needed to
 * list it and to show its values is written to a note when it is added. Notes only add detail, so
 * reading never fails: one that is missing, damaged or not to be trusted is passed over.
 */
#pragma once

#include "base/map.h"
#include "notes/format.h"

struct notes {
	struct events events; /* those of the newest note come first */
	struct map by_name;   /* struct events, by "group/name" */
};

/* SDTPROBE_NOTES, or /var/lib/sdtprobe. */
const char *notes_folder(void);
/*
 * Opens a folder, and makes it if @create. Fails if other users can write to it, or if the path
 * goes through a symbolic link that is neither ours nor root's.
 */
err_t open_private_folder(struct arena *arena, const char *path, bool create, int *fd);
/* Appends a note's events. False if it is missing or damaged. */
bool notes_read_file(struct arena *arena, int folder, const char *name, struct events *events);
/* Writes a file under a temporary name and renames it, so that no reader sees half of it. */
err_t notes_write_file(struct arena *arena, int folder, const char *name, const char *content);

/* Adds the notes in the folder @path, provided that open_private_folder() accepts it. */
void notes_load(struct arena *arena, const char *path, struct notes *notes);
/*
 * Adds the notes in the folder of the recording at @path, and in "sdtprobe" there, whoever can
 * write to those. They must belong to us, to root or to the recording's @owner.
 */
void notes_load_beside(struct arena *arena, const char *path, uid_t owner, struct notes *notes);
/* All noted events of that name, the newest first. The list may be empty, but is never NULL. */
const struct events *notes_named(struct arena *arena, const struct notes *notes, const char *group,
				 const char *name);
/*
 * Writes a note on @events. If there are then too many notes, the oldest are removed, except those
 * that describe an event in @live, a set of "group/name".
 */
err_t notes_save(struct arena *arena, const struct events *events, const struct map *live);

/* The newest note's site for a uprobe as the kernel lists it, or NULL. */
const struct event_site *notes_site(struct arena *arena, const struct notes *notes,
				    const char *group, const char *name, const char *kernel_path,
				    struct file_offset offset);
/* A message that says how the file has changed since it was probed, or NULL. */
const char *file_staleness(const struct probed_file *file);

/* "group/name", by which events are kept in maps. */
static inline const char *event_key(struct arena *arena, const char *group, const char *name)
{
	TEXT(key, arena);

	vec_reserve(arena, &key, strlen(group) + strlen(name) + 2);
	text_add(&key, group);
	text_add_char(&key, '/');
	text_add(&key, name);
	return text_string(&key);
}
