/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the shape of a Go interface. */
#pragma once

#include "resolve/bind/known.h"

/* @most_bytes limits the text of an error or a string within it. */
err_t interface_shape(const struct walk *walk, const struct known_type *known, uint32_t most_bytes,
		      struct shape *shape);
