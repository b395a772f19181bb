/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The questions that binding puts to the engine, all by way of its check_capture operation. */
#pragma once

#include "model/engine.h"
#include "model/location.h"

/*
 * Makes missing, with the engine's reason, whatever part of a location the engine can neither
 * record nor follow. Every location passes through this on its way into bind/, so from then on
 * "missing" means "of no use to this engine", whether the compiler or the engine is to blame.
 */
void limit_to_engine(struct arena *arena, const struct engine *engine, struct location *location);
/* The same for a marker's operand. */
void limit_operand_to_engine(struct arena *arena, const struct engine *engine,
			     struct location *location);

/* Why no part of a variable can be captured, or NULL. Its location has been limited. */
const char *why_uncapturable(struct arena *arena, const struct engine *engine,
			     const struct location *location, const struct type *type);
