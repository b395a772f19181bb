/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The names of events and their values. Scripts depend on them, so they are the same under every
 * engine and on every kernel, and therefore keep to the strictest rules of any.
 */
#pragma once

#include "model/plan.h"

#define LONGEST_EVENT_NAME 63
#define LONGEST_FIELD_NAME 32
#define RETURN_SUFFIX "__return"

/* A C identifier of at most @limit characters, made from @name and ending in @suffix. */
const char *clean_name(struct arena *arena, const char *name, const char *suffix, size_t limit);
/* Whether every trace event, or every probe, has a field of that name already. */
bool is_reserved_field(const char *name);
/* perf probe's: f, f_L3, f__return. A @variant other than 0 adds _1, _2... */
const char *event_name_for(struct arena *arena, const struct planned_event *planned,
			   size_t variant);
