/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "engine/tracefs/tracefs.h"
#include "syntax/filter.h"

bool event_passes(struct arena *arena, const struct filter *filter, const char *group,
		  const char *name);
/* Goes on past what it cannot remove, and fails at the end if anything was kept. */
err_t delete_events(const struct tracefs *tracefs, const struct filter *filter,
		    const struct sdtprobe_events_opts *opts, sdtprobe_removal_fn *each, void *data);
