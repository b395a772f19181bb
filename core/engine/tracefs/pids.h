/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses whose hits an instance keeps, through its pid filters. Only for engine/tracefs/. */
#pragma once

#include "engine/audience.h"
#include "engine/tracefs/tracefs.h"

/* The instance must have event-fork set already, so that the kernel adds tasks that start later. */
err_t filter_for_audience(const struct tracefs *tracefs, const char *instance,
			  const struct audience *audience);
/* Some of them may be zombies. */
struct strings followed_threads(struct arena *arena, const struct tracefs *tracefs,
				const char *instance);
