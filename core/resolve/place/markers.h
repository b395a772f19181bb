/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/ and browse/: markers, held against the symbols and code of their file. */
#pragma once

#include "program/arch/operand.h"
#include "resolve/spot.h"

struct marker_operands marker_operands(struct arena *arena, struct target *target,
				       const struct marker *marker);
const struct type *operand_type(struct arena *arena, const struct marker_operand *operand);
/* Removes the sites of discarded code that happen to point into other code. Returns how many. */
size_t drop_lost_sites(struct arena *arena, struct target *target, struct markers *markers);
