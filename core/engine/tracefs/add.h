/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds events to the kernel. */
#pragma once

#include "engine/tracefs/change.h"
#include "engine/tracefs/lowering.h"

/* Gives each event a name of its own, among themselves and with @change, in the kernel. */
err_t settle_names(const struct context *context, struct arena *arena, const struct change *change,
		   struct lowered_events *events, const struct sdtprobe_apply_opts *opts);
/* All or nothing, but for the optional sites. Those that the kernel refuses are removed. */
err_t add_events(struct change *change, struct lowered_events *events);
/* The whole of it: lock, names, writes and notes. */
err_t apply_events(const struct tracefs *tracefs, struct lowered_events *events,
		   const struct sdtprobe_apply_opts *opts);

/* What the kernel's error number and its error_log say of a refused site. */
err_t explain_refusal(struct change *change, const struct event *event,
		      const struct event_site *site, int number);
