/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/ and browse/: a marker's operands, with their symbols looked up. */
#pragma once

#include "arch/operand.h"
#include "resolve/spot.h"

struct marker_operands marker_operands(struct arena *arena, struct target *target,
				       const struct marker *marker);
const struct type *operand_type(struct arena *arena, const struct marker_operand *operand);
