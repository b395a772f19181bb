/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The events that a trace is to record beside its probes:
 *
 *	FILTER [if CONDITION], FILTER [if CONDITION]...
 */
#pragma once

#include "syntax/value.h"

struct event_choice {
	const char *filter;
	const struct request *condition; /* or NULL */
};

struct event_choices VEC(struct event_choice);

err_t parse_event_list(struct arena *arena, const char *text, struct event_choices *choices);
