/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: comparisons in a condition that cannot mean what they seem to. */
#pragma once

#include "resolve/bind/c_operators.h"

/*
 * Refuses a comparison such as $retval < 0 of a value that has no sign, or no known type. C would
 * have it false at every hit, and the trace would say that no call fails.
 */
err_t check_signs(const struct scope *scope, const struct term *term, const struct operand *left,
		  const struct operand *right);
