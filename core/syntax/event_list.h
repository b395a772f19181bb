/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The events that a trace is to record beside its probes:
 *
 *	FILTER [VALUE...] [if CONDITION], FILTER [VALUE...] [if CONDITION]...
 */
#pragma once

#include "syntax/probe.h"

struct event_choice {
	const char *filter;
	struct probe_spec asked; /* only its values and its condition are set */
};

struct event_choices VEC(struct event_choice);

err_t parse_event_list(struct arena *arena, const char *text, struct event_choices *choices);
