/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deletes the probe events that match a filter, and says why any had to be kept. */
#pragma once

#include "engine/tracefs/tracefs.h"
#include "syntax/filter.h"

/* Whether @filter accepts the event, as GROUP:NAME or by its name. A NULL filter accepts all. */
bool event_passes(struct arena *arena, const struct filter *filter, const char *group,
		  const char *name);
/*
 * Calls @each for every event that matches, whether it was removed or kept. It goes on past those
 * that it cannot remove, and fails at the end if there were any, or if nothing matched.
 */
err_t delete_events(const struct tracefs *tracefs, const struct filter *filter,
		    const struct sdtprobe_events_opts *opts, sdtprobe_removal_fn *each, void *data);
