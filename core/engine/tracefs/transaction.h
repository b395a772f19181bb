/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Defines events in the kernel, all or nothing. */
#pragma once

#include "engine/tracefs/change.h"
#include "engine/tracefs/lowering.h"

/* Fails if the kernel was built without an event's kind of probe. */
err_t check_supported(const struct abilities *abilities, const struct lowered_events *events);
/* Only optional sites may be refused without undoing it all. They are removed from @events. */
err_t add_events(struct change *change, struct lowered_events *events);
