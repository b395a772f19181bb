/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a function returns. */
#pragma once

#include "resolve/spot.h"

/* Replaces its entries with the kernel's return probes, or with its return instructions. */
err_t move_to_returns(struct resolver *resolver, struct subject *subject);
/* How many bytes the return has taken off the stack when the kernel's return probe fires. */
unsigned int popped_by_return(struct resolver *resolver, struct spot *spot);
