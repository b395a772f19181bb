/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Puts a hit's values together from what was recorded. A live trace and the plugin both use this.
 * Formulas may come from notes that nobody vouches for, so the work for one hit is bounded.
 */
#pragma once

#include "model/snapshot.h"

/* The hit's values in order, with their names. Without a @formula, each field is one value. */
struct data assemble_values(struct arena *arena, const struct recorded *recorded,
			    const struct formula *formula);
/* The formula of @event that holds for this record. NULL if it has none, or none fits. */
const struct formula *formula_for(const struct event *event, const struct raw_value *values);
