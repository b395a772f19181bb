/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SDT markers by name or by wildcard. */
#pragma once

#include "resolve/spot.h"

err_t find_markers(struct resolver *resolver, struct subjects *subjects);
/* Removes the sites of discarded code that happen to point into other code. Returns how many. */
size_t drop_lost_sites(struct arena *arena, struct target *target, struct markers *markers);
