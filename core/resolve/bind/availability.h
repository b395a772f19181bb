/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where else in its function a variable could be captured, for -V --range and for hints. */
#pragma once

#include "resolve/bind/scope.h"

/* The spot must have DWARF. */
struct ranges available_ranges(const struct scope *scope, const struct variable *variable);
/* "lines 3-5, 9 of a.c", or NULL. */
const char *available_lines(const struct scope *scope, const struct variable *variable);
