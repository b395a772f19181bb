/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resolved probes, kept by build id for machines that have no debug information. */
#pragma once

#include "notes/store.h"

/*
 * Replaces what was kept for the same probe text. All sites must be in one
 * file, with a build id.
 */
err_t cache_store(struct arena *arena, const struct events *events);
struct events cache_read(struct arena *arena, const char *build_id);
struct events cache_read_all(struct arena *arena);
err_t cache_remove(struct arena *arena, const struct event *event);
