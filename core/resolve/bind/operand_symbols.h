/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A marker's operands, with the symbols that they name looked up in its file. */
#pragma once

#include "program/arch/marker_operands.h"
#include "resolve/spot.h"

/* Their locations are limited to what @engine can use. */
struct marker_operands marker_operands(struct arena *arena, const struct engine *engine,
				       struct target *target, const struct marker *marker);
/* A marker gives only a size and a sign, so this is a plain number. */
const struct type *operand_type(struct arena *arena, const struct marker_operand *operand);
