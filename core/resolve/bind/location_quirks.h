/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When DWARF's location for a parameter must not be believed, at or near its function's entry. */
#pragma once

#include "resolve/spot.h"

/* The two accounts of where a parameter is at the entry. The spot has DWARF. */
struct parameter_at_entry {
	const struct spot *spot;
	const struct type *type;
	const struct location *said;   /* by DWARF */
	const struct location *passed; /* by C's calling convention */
};

/* The general register that holds the value itself, or NO_REGISTER. */
static inline int register_holding(const struct location *location)
{
	return location->kind == LOCATION_VALUE ? location_register(location) : NO_REGISTER;
}

/* DWARF names the place that the parameter will have once the prologue has run. */
bool is_described_early(const struct parameter_at_entry *parameter);
/* DWARF says nothing useful yet, though the parameter must be where it was passed. */
bool may_be_described_late(const struct parameter_at_entry *parameter);

/* Two of the rules behind is_described_early(), which also bear on the convention. */
bool is_moved_there_later(const struct parameter_at_entry *parameter);
bool is_in_callers_frame(const struct parameter_at_entry *parameter);

/* Past the entry: the parameter is said to be in a stack slot that is only filled further on. */
bool is_spilled_later(struct arena *arena, struct spot *spot, const struct variable *parameter);
/* Whether the location, or a piece of it, is in a slot that the prologue has yet to fill. */
bool is_in_unfilled_slot(const struct location *said);
