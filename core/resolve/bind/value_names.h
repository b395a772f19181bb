/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A condition, a sum or a histogram may use the name that one of the probe's values was given. */
#pragma once

#include "resolve/bind/scope.h"

/* Settles the request's casts, and puts each such value's own term in the place of its name. */
err_t expand_request(const struct scope *scope, struct request *request);
