/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conditions and values on an event that exists, whose own values are all that can be named. */
#pragma once

#include "resolve/resolver.h"

#define NO_FIELD SIZE_MAX

struct event_fields {
	/*
	 * Only their names and displays count. One with a shape is neither a number nor a string.
	 */
	struct values values;
	const struct probe_spec *probe; /* that the event was added with, if that is known */
	size_t result;			/* the one that is a function's result, or NO_FIELD */
};

err_t bind_event_condition(const struct context *context, const struct request *request,
			   const struct values *fields, const struct expr **condition);

/* Sets fields->result, for an event at a return. */
void find_result_field(struct event_fields *fields);

/*
 * Binds resolver->spec to a recorded event, or with @end to the two events of a call. Each site's
 * values begin with its event's own, as operands. Of the rest, one without a shape is simply the
 * value that its expression names, or $comm, and any other is a number over those.
 */
err_t bind_to_events(struct resolver *resolver, const struct event_fields *start,
		     const struct event_fields *end, struct site *start_site,
		     struct site *end_site);
