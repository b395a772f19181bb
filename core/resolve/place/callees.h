/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions whose calls a tree shows beneath its root. */
#pragma once

#include "resolve/spot.h"

#define DEEPEST_REACH 64

/* By the plan's options inner and depth. The @roots themselves are not among them. */
err_t find_functions_beneath(struct resolver *resolver, const struct subjects *roots,
			     struct subjects *found);
