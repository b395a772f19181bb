/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which instructions of a function control can reach first. */
#pragma once

#include "program/code/body.h"

/*
 * Those of the addresses in @goals that some path from the entry reaches before any other of them.
 */
struct addresses first_reached(const struct body *body, const struct addresses *goals);
/* The same, but paths also begin just after each of the instructions at @others. */
struct addresses first_reached_from(const struct body *body, const struct addresses *goals,
				    const struct addresses *others);
