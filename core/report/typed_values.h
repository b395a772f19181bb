/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A datum as the library's callers get it. */
#pragma once

#include "model/datum.h"

/* All but its text. The parts are in @arena, and the rest points into @datum. */
struct sdtprobe_value public_value(struct arena *arena, const struct datum *datum);
/* One that outlasts the hit. Its names are those of the plan, and are not copied. */
struct sdtprobe_value copy_value(struct arena *arena, const struct sdtprobe_value *value);
