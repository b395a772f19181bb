/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: in "n=req->length if n > 9", the name that a value was given stands for it. */
#pragma once

#include "resolve/bind/scope.h"

/* Replaces *term by a copy in which each such name is that value's own term. */
err_t expand_value_names(const struct scope *scope, const struct term **term);
