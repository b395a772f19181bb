/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside tracefs/: one planned event as trace events. */
#pragma once

#include "engine/tracefs/lowering.h"

/* Appends as few events as the kernel's rule of one layout for each allows: mostly one. */
err_t lower_event(const struct lowering *lowering, const struct planned_event *planned,
		  struct remarks *remarks, struct lowered_events *events);
