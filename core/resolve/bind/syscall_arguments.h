/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: the arguments of a system call, as if they were parameters of its wrapper. */
#pragma once

#include "resolve/bind/scope.h"

bool wraps_system_call(const struct spot *spot);
/* @variables begins with the wrapper's own parameter. Does nothing in any other function. */
void add_system_call_arguments(const struct scope *scope, struct variables *variables);
