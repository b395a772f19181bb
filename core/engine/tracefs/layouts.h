/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside tracefs/: one planned event as trace events. */
#pragma once

#include "engine/tracefs/lowering.h"

/* Appends as few events as the kernel's rule of one layout for each allows: mostly one. */
err_t lower_event(const struct lowering *lowering, const struct planned_event *planned,
		  struct remarks *remarks, struct lowered_events *events);

/* The parts of an event that have nothing to do with its values. @model is one of its sites. */
struct event *event_without_sites(struct arena *arena, const struct planned_event *planned,
				  const struct site *model, size_t variant);
struct event_site bare_event_site(struct arena *arena, const struct site *site);
