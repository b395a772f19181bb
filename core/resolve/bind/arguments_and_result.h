/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* $argN, $retval and $caller: the values that the calling convention promises, without DWARF. */
#pragma once

#include "resolve/bind/scope.h"

/* $argN, from 1. Here and below, value->type is NULL if nothing says what it is. */
err_t find_argument(const struct scope *scope, uint64_t number, struct variable *value);
err_t find_result(const struct scope *scope, struct variable *value);
err_t find_return_address(const struct scope *scope, const struct expr **address);
