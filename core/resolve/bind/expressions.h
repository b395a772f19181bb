/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: what a C expression means at a spot. An error names its column. */
#pragma once

#include "resolve/bind/object.h"

/* Fills in all of @value but its name. */
err_t bind_expression(const struct scope *scope, struct request request, struct value *value);
/* Only as far as the object that its term stands for. */
err_t bind_object(const struct scope *scope, struct request request, struct walk *walk);
/* The N of :bytes(N), as a signed number of 64 bits. */
err_t bind_length(const struct scope *scope, const struct term *term, const struct expr **length);
