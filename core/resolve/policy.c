// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/policy.h"

#include "model/plan.h"
#include "syntax/probe.h"

#define USUAL_STACK_KB 32

/* A count is of hits, unless it asks about the end of a call at a place that is not its return. */
static bool pairs_calls(enum sdtprobe_purpose purpose, const struct probe_spec *spec)
{
	if (purpose != SDTPROBE_FOR_COUNTS)
		return purpose >= SDTPROBE_FOR_LATENCY;
	return spec && (spec->until || (spec->point.is_return ? probe_has(spec, needs_both_ends)
							      : probe_has(spec, needs_end)));
}

struct policy policy_for(const struct context *context, const struct sdtprobe_plan_opts *opts,
			 const struct probe_spec *spec, bool is_wildcard)
{
	enum sdtprobe_purpose purpose = opts->purpose;

	return (struct policy){ .keeps_events = purpose == SDTPROBE_FOR_EVENTS,
				.shows_defaults = purpose == SDTPROBE_FOR_TRACE ||
						  (is_question(purpose) && !makes_table(purpose)),
				.shows_contents =
					is_question(purpose) ||
					(opts->whole_values && purpose == SDTPROBE_FOR_TRACE),
				.max_bytes = opts->max_bytes ?: USUAL_STRING_BYTES,
				.max_stack = 1024 * (opts->max_stack_kb ?: USUAL_STACK_KB),
				.pairs_calls = pairs_calls(purpose, spec),
				.is_span = spec && spec->until,
				.is_question = is_question(purpose),
				.is_portable = context->opts.offline || opts->cache,
				.is_forced = opts->unsafe && !is_wildcard,
				.skips_failures = is_wildcard,
				.is_hurried = is_wildcard };
}
