/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Notes on disk. They only add detail, so reading never fails. */
#pragma once

#include "base/map.h"
#include "notes/format.h"

struct notes {
	struct events events; /* the newest note's first */
	struct map by_name;   /* struct events, by "group/name" */
};

/* SDTPROBE_NOTES, or /var/lib/sdtprobe. */
const char *notes_folder(void);
/* Opens a folder that nobody else can write to, through no link of anybody else's. */
err_t open_private_folder(struct arena *arena, const char *path, bool create, int *fd);
/* Appends a note's events. False if it is missing or damaged. */
bool notes_read_file(struct arena *arena, int folder, const char *name, struct events *events);
err_t notes_write_file(struct arena *arena, int folder, const char *name, const char *content);

/* Adds the notes in a private folder. */
void notes_load(struct arena *arena, const char *path, struct notes *notes);
/* Adds those in any folder that belong to us, to root or to @owner. */
void notes_load_owned(struct arena *arena, const char *path, uid_t owner, struct notes *notes);
const struct events *notes_named(struct arena *arena, const struct notes *notes, const char *group,
				 const char *name);
/* Makes room by removing the oldest notes that describe nothing in @live, a set of "group/name". */
err_t notes_save(struct arena *arena, const struct events *events, const struct map *live);

/* The newest note's site for a uprobe as the kernel lists it, or NULL. */
const struct event_site *notes_site(struct arena *arena, const struct notes *notes,
				    const char *group, const char *name, const char *kernel_path,
				    struct file_offset offset);
/* How the file differs from the one that was probed, or NULL. */
const char *file_staleness(const struct probed_file *file);

static inline const char *event_key(struct arena *arena, const char *group, const char *name)
{
	TEXT(key, arena);

	vec_reserve(arena, &key, strlen(group) + strlen(name) + 2);
	text_add(&key, group);
	text_add_char(&key, '/');
	text_add(&key, name);
	return text_string(&key);
}
