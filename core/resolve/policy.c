// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/policy.h"

#include "model/shape.h"

struct policy policy_for(const struct context *context, const struct sdtprobe_plan_opts *opts,
			 bool is_wildcard)
{
	return (struct policy){ .keeps_events = opts->purpose == SDTPROBE_FOR_EVENTS,
				.shows_defaults = opts->purpose == SDTPROBE_FOR_TRACE,
				.shows_contents =
					opts->whole_values && opts->purpose == SDTPROBE_FOR_TRACE,
				.max_bytes = opts->max_bytes ?: USUAL_STRING_BYTES,
				.pairs_calls = opts->purpose == SDTPROBE_FOR_LATENCY,
				.is_portable = context->opts.offline || opts->cache,
				.is_forced = opts->unsafe && !is_wildcard,
				.skips_failures = is_wildcard,
				.is_hurried = is_wildcard };
}
