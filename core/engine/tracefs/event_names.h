/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides under which name each event is added. */
#pragma once

#include "engine/tracefs/change.h"
#include "engine/tracefs/lowering.h"

/* Gives each event a name of its own, among themselves and with @change, in the kernel. */
err_t settle_names(const struct context *context, struct arena *arena, const struct change *change,
		   struct lowered_events *events, const struct sdtprobe_apply_opts *opts);
