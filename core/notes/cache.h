/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The cache of resolved probes, for machines that have no debug information. It holds one file for
 * each build id, in the format of the notes. Its folder is SDTPROBE_CACHE, or else "cache" in the
 * folder of the notes.
 */
#pragma once

#include "notes/store.h"

/*
 * Stores the events of one probe, replacing what was kept for the same probe text. There must be at
 * least one, and all sites must be in one file, which has a build id.
 */
err_t cache_store(struct arena *arena, const struct events *events);
/* The events that are kept for one build. None if the cache is missing or damaged. */
struct events cache_read(struct arena *arena, const char *build_id);
struct events cache_read_all(struct arena *arena);
/* Removes the event of that group and name from the cache of its build. */
err_t cache_remove(struct arena *arena, const struct event *event);
