/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which instructions of a function control can reach first. */
#pragma once

#include "code/body.h"

/* The members of @marks that some path from the entry reaches before any other of them. */
struct addresses first_reached(const struct body *body, const struct addresses *marks);
/* Also by the paths that begin by running one of the instructions at @others. */
struct addresses first_reached_from(const struct body *body, const struct addresses *marks,
				    const struct addresses *others);
/* Whether the code at @from goes on to another of @marks, with no branch or call on the way. */
bool leads_straight_to(const struct body *body, vaddr_t from, const struct addresses *marks);
/* Whether control can go from @head to a jump in @ranges that leads back there. */
bool loops_back_from(const struct body *body, vaddr_t head, const struct ranges *ranges);
