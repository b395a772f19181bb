/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether an event that the kernel lists is one that we have planned or noted. */
#pragma once

#include "engine/tracefs/tracefs.h"
#include "notes/store.h"

struct listed_sites sites_of_event(struct arena *arena, const struct listed_sites *all,
				   const char *group, const char *name);
/* The newest note that describes the event as it is, or NULL. A name alone proves nothing. */
const struct event *note_on_listed(struct arena *arena, const struct notes *notes,
				   const struct listed_sites *listed);
/* Whether it records what @event would, and is shown in the same way. */
bool is_as_asked(struct arena *arena, const struct notes *notes, const struct event *event,
		 const struct listed_sites *listed);
