/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Translates a condition into the syntax of an event's filter file, for a hint. */
#pragma once

#include "model/event.h"
#include "syntax/probe.h"

struct kernel_filter {
	const char *text;
	const char *more_values; /* which the probe would have to record for it; or "" */
};

/* @event is the probe's, without its condition. False if a filter cannot say the same. */
bool kernel_filter_for(struct arena *arena, const struct probe_spec *spec,
		       const struct event *event, struct kernel_filter *filter);
