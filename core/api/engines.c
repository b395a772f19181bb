// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses the engine for each probe of a plan. */
#include "api/session.h"
#include "engine/tracefs/filters.h"

err_t connect_for_plan(struct sdtprobe_plan *plan)
{
	struct sdtprobe *session = plan->session;
	const struct context *context = &session->context;
	struct bpf_abilities can;
	err_t error;

	if (context->opts.offline)
		return NULL;
	if (!plan->opts.purpose || plan->opts.engine == SDTPROBE_ENGINE_TRACEFS)
		return session_connect(session);
	error = session_connect(session);
	if (!session->bpf) {
		can = bpf_abilities_find(context, error ? NULL : &session->tracefs);
		session->bpf = arena_copy(context->arena, &can, sizeof(can));
		if (can.why_not)
			say(context, SDTPROBE_DETAIL, "the BPF engine cannot be used: %s",
			    can.why_not);
	}
	if (session->bpf->why_not && plan->opts.engine != SDTPROBE_ENGINE_BPF)
		return error;
	sdtprobe_error_free(error);
	return session->bpf->why_not ? fail(SDTPROBE_EKERNEL, "the BPF engine cannot be used: %s",
					    session->bpf->why_not)
				     : NULL;
}

static void start_both(struct sdtprobe *session, bool keeps_events, const char *way_to_bpf,
		       struct engines *engines)
{
	engines->bpf = bpf_lowering_start(&session->context, &session->kernel);
	engines->tracefs = lowering_start(&session->context, &session->abilities, keeps_events);
	engines->tracefs.other_engine = way_to_bpf ? &engines->bpf.engine : NULL;
	engines->tracefs.way_to_other_engine = way_to_bpf;
}

void engines_start(struct sdtprobe *session, struct engines *engines)
{
	start_both(session, true, session->way_to_trace, engines);
}

static bool is_named_by_the_kernel(const struct request *request)
{
	return is_named_by_kernel(&request->suffix.storage);
}

/* Why the probe is left to tracefs, as the end of "the BPF engine could read it, but "; or NULL. */
static const char *why_tracefs(const struct sdtprobe_plan *plan, const struct resolver *resolver)
{
	const struct bpf_abilities *can = plan->session->bpf;
	const struct probe_spec *spec = resolver->spec;

	if (plan->opts.engine == SDTPROBE_ENGINE_TRACEFS)
		return "tracefs was asked for";
	if (!can)
		return "the session is offline";
	if (can->why_not || !resolver->targets->all.at[0]->is_kernel)
		return can->why_not;
	if (!can->events)
		return "in the kernel it needs a writable tracefs, and perf events";
	if (probe_has(spec, is_named_by_the_kernel) ||
	    (spec->point.is_return && (spec->until || !resolver->policy.pairs_calls) &&
	     probe_has(spec, mentions_argument)))
		return "only tracefs can record the probe's other values";
	return NULL;
}

/* The probe without its condition shows what the event would be called. */
static err_t refuse_condition(struct sdtprobe_plan *plan, struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	struct probe_spec bare = *spec;
	struct kernel_filter filter;
	struct lowered_events events;
	const struct event *event;
	err_t error;

	bare.condition = NULL;
	resolver->spec = &bare;
	error = resolve_and_lower(plan, resolver, &events);
	resolver->spec = spec;
	TRY(error);
	event = events.at[0].event;
	error = fail(SDTPROBE_EREFUSED, "an added event cannot carry a condition; %s can",
		     option_name(resolver->context, "SDTPROBE_FOR_TRACE"));
	if (!kernel_filter_for(resolver->arena, spec, event, &filter))
		return error;
	return with_hint(error,
			 "or add it without%s%s, and give the recorder a filter: trace-cmd record "
			 "-e %s:%s -f '%s'",
			 *filter.more_values ? ", but with " : "", filter.more_values, event->group,
			 event->name, filter.text);
}

err_t resolve_and_lower(struct sdtprobe_plan *plan, struct resolver *resolver,
			struct lowered_events *events)
{
	struct sdtprobe *session = plan->session;
	const char *why = plan->opts.purpose ? why_tracefs(plan, resolver) : NULL;
	bool uses_bpf = plan->opts.purpose && !why;
	struct engines engines;
	err_t error;

	if (!plan->opts.purpose && resolver->spec->condition)
		return refuse_condition(plan, resolver);
	if (!uses_bpf && !session->context.opts.offline)
		TRY(session_connect(session));
	if (plan->opts.purpose)
		start_both(session, false,
			   why ? text_format(resolver->arena,
					     "the BPF engine could read it, but %s", why)
			       : NULL,
			   &engines);
	else
		engines_start(session, &engines);
	resolver->engine = uses_bpf ? &engines.bpf.engine : &engines.tracefs.engine;
	error = resolve_probe(resolver);
	resolver->engine = NULL;
	TRY(error);
	lowering_finish(&engines.tracefs);
	*events = uses_bpf ? engines.bpf.events : engines.tracefs.events;
	return NULL;
}
