/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: moves a probe to a nearby instruction that runs as often, with the same values.
 */
#pragma once

#include "resolve/spot.h"

/* @instruction is the spot's. It moves only if the kernel would mishandle that one. */
err_t step_past_hazard(struct resolver *resolver, struct spot *spot,
		       const struct instruction *instruction);
/* A cached site cannot move. */
err_t check_cached_instruction(struct resolver *resolver, const struct spot *spot,
			       const struct instruction *instruction);

enum approach_effect {
	KEEPS_VALUES,	 /* the spot's arguments can be fetched at its approach as they are */
	MOVES_REGISTERS, /* they hold there, but may be in other places */
	CHANGES_VALUES,
};

enum approach_effect approach_effect(const struct spot *spot);
/* An event can have an address only once. False if no instruction nearby is outside @taken. */
bool step_to_free_address(struct resolver *resolver, struct spot *spot, const struct map *taken);

MUST_CHECK err_t refuse_as_unsafe(struct resolver *resolver, const struct spot *spot,
				  const char *why);
