/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds a plan's events to the kernel, to stay. */
#pragma once

#include "engine/tracefs/lowering.h"
#include "engine/tracefs/tracefs.h"

/* Takes the lock, settles the events' names, defines them and saves their notes. */
err_t apply_events(const struct tracefs *tracefs, struct lowered_events *events,
		   const struct sdtprobe_apply_opts *opts);
