/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* $argN, $retval and $caller: the values that the calling convention promises, without DWARF. */
#pragma once

#include "resolve/bind/scope.h"

/* How much of Go's results $retval is. In other languages these are all the same. */
enum result_part {
	ALL_RESULTS,
	FIRST_REGISTER,		   /* with a warning if there is more */
	FIRST_REGISTER_IN_SILENCE, /* for a field that stands beside the whole */
};

/* $argN, from 1. Here and below, value->type is NULL if nothing says what it is. */
err_t find_argument(const struct scope *scope, uint64_t number, struct variable *value);
err_t find_result(const struct scope *scope, enum result_part part, struct variable *value);
err_t find_return_address(const struct scope *scope, const struct expr **address);
