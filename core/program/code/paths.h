/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which instructions of a function control can reach first. */
#pragma once

#include "program/code/body.h"

/* The members of @marks that some path from the entry reaches before any other of them. */
struct addresses first_reached(const struct body *body, const struct addresses *marks);
/* Also by the paths that begin by running one of the instructions at @others. */
struct addresses first_reached_from(const struct body *body, const struct addresses *marks,
				    const struct addresses *others);
