/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside trace/: gives each timed function one name of its own, by which its calls are tallied. */
#pragma once

#include "model/event.h"

/* Leaves out a function that two probes have named, and suffixes a name that two functions have. */
struct events settle_timed_events(struct arena *arena, const struct events *events);
