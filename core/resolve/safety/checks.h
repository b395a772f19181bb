/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Whether a probe would harm its program. The kernel checks next to nothing about a uprobe's place.
 */
#pragma once

#include "model/event.h"
#include "resolve/safety/moves.h"

/* Refuses a place that would harm the program, or moves on from it as far as @needs allow. */
err_t make_safe(struct resolver *resolver, struct spot *spot, const struct needs *needs);
/* A cached site was found safe by another release, and for another kernel. */
err_t check_cached_site(struct resolver *resolver, struct target *target, const struct event *event,
			const struct event_site *site);
