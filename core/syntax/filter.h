/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Filters on names, as perf takes them: globs joined by ! & | and parentheses. For example, "str* &
 * !(*_l | *cmp)". ! binds tightest, and | loosest.
 */
#pragma once

#include "base/error.h"

struct filter;

err_t parse_filter(struct arena *arena, const char *text, const struct filter **filter);
/* Where other words begin after the filter that @text starts with; if none do, the end of @text. */
const char *end_of_filter(struct arena *arena, const char *text);
/*
 * Whether something that goes by all of @names passes. A glob holds if it matches any of them. The
 * list ends with NULL. A NULL filter passes everything.
 */
bool filter_passes_any(const struct filter *filter, const char *const *names);

#define filter_passes(filter, ...) \
	filter_passes_any(filter, (const char *const[]){ __VA_ARGS__, NULL })
