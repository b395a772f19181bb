/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Globs joined by ! & | and parentheses, as perf takes them. */
#pragma once

#include "base/error.h"

struct filter;

err_t parse_filter(struct arena *arena, const char *text, const struct filter **filter);
/* A glob holds if it matches any of @names, which ends with NULL. A NULL filter passes all. */
bool filter_passes_any(const struct filter *filter, const char *const *names);

#define filter_passes(filter, ...) \
	filter_passes_any(filter, (const char *const[]){ __VA_ARGS__, NULL })
