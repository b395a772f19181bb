/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions by name or by wildcard. */
#pragma once

#include "resolve/spot.h"

/* The spots are the entries of all their copies. @point need not be the probe's own. */
err_t find_functions(struct resolver *resolver, const struct point *point,
		     struct subjects *subjects);
