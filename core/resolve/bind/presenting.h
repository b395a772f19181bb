/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the last step of a walk, from an object to the value that is captured. */
#pragma once

#include "resolve/bind/object.h"

/* Fills in all of @value but its name. @suffix is the request's, with any defaults filled in. */
err_t present(struct walk *walk, const struct request *request, struct type_suffix suffix,
	      struct value *value);
