/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Compares an event that the kernel lists with one that we have planned, or have a note on. Anybody
 * can delete an event and reuse its name, so the sites and arguments are compared too.
 */
#pragma once

#include "engine/tracefs/tracefs.h"
#include "notes/store.h"

/* Those of @all that belong to the named event. */
struct listed_sites sites_of_event(struct arena *arena, const struct listed_sites *all,
				   const char *group, const char *name);
/*
 * The newest noted event that has just the @listed sites, and whose file has not changed since.
 * NULL if there is none.
 */
const struct event *note_on_listed(struct arena *arena, const struct notes *notes,
				   const struct listed_sites *listed);
/*
 * Whether the @listed event, which must have a site, records what @event would, and is shown in the
 * same way. Replacing it would then change nothing.
 */
bool is_as_asked(struct arena *arena, const struct notes *notes, const struct event *event,
		 const struct listed_sites *listed);
