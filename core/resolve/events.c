// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/events.h"

#include "program/code/exits.h"
#include "program/elf/names.h"
#include "resolve/place/places.h"
#include "resolve/place/return_hazards.h"
#include "resolve/place/returns.h"
#include "resolve/sites.h"

/* A return's note lists the file's functions, to name the caller, if there are at most so many. */
#define FEW_SYMBOLS 20000

static void warn_of_clones(struct resolver *resolver, const struct subject *subject)
{
	vec_each(spot, &subject->spots) {
		enum part_kind kind = PART_WHOLE;

		if (spot->kind == SPOT_ENTRY && spot->symbol)
			split_suffixes(spot->symbol->name, &kind);
		if (kind == PART_CLONE)
			remark_on_site(resolver, SDTPROBE_WARNING, "clone",
				       "%s is a clone, whose registers need not hold the usual "
				       "arguments",
				       spot->symbol->name);
	}
}

/* Registers and the stack hold nothing in particular where a function was inlined. */
static err_t keep_spots_for_raw_registers(struct resolver *resolver, struct subject *subject)
{
	size_t dropped = subject->spots.count;

	vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
	dropped -= subject->spots.count;
	if (!subject->spots.count)
		return fail(SDTPROBE_EREFUSED,
			    "%s exists only as inlined copies, where registers, $stack and "
			    "$caller mean nothing",
			    subject->name);
	if (dropped)
		remark(resolver, SDTPROBE_WARNING,
		       "left out %zu inlined cop%s of %s, where registers, $stack and "
		       "$caller mean nothing",
		       dropped, dropped == 1 ? "y" : "ies", subject->name);
	warn_of_clones(resolver, subject);
	return NULL;
}

/* A recording is read without the file, so its note must hold the names of functions. */
static void list_functions_for_notes(const struct subject *subject, const struct sites *sites)
{
	const struct spot *spot = subject->spots.at;

	/* The sites are in the order of their spots. */
	vec_each(site, sites) {
		while (&spot->target->file != site->file)
			spot++;
		if (values_show_a_function(&site->values) ||
		    (site->is_return_probe &&
		     target_symbols(spot->target)->all.count <= FEW_SYMBOLS))
			target_list_functions(spot->target);
	}
}

static err_t plan_event(struct resolver *resolver, struct subject *subject, struct call_spots *call,
			struct plan *plan)
{
	const struct probe_spec *spec = resolver->spec;
	const struct spot *first = subject->spots.at;
	struct planned_event *event = arena_make(
		resolver->arena, struct planned_event, .group = spec->group ?: subject->group,
		.subject = subject->name, .given_name = spec->event,
		.line = spec->point.kind == POINT_FUNCTION ? spec->point.line : 0,
		.probe = spec->text,
		.asked_point = resolver_has_wildcard(resolver) ? NULL : spec->point.text,
		.asked_values = spec->requests_text,
		.edge = is_at_return(first) ? SDTPROBE_EDGE_RETURN : SDTPROBE_EDGE_ENTRY,
		.maxactive = first->kind == SPOT_RETURN ? spec->point.maxactive : 0);

	TRY(make_sites(resolver, subject, call, &event->sites));
	if (resolver->policy.keeps_events)
		list_functions_for_notes(subject, &event->sites);
	vec_push(resolver->arena, plan, event);
	return NULL;
}

static bool may_make_tail_call(struct arena *arena, struct spot *spot)
{
	SCRATCH(scratch, arena);
	struct body body;

	return !spot_body(scratch, spot, &body) || body.undecoded || body_exits(&body).unseen.count;
}

static bool lacks_goroutine(struct arena *arena, struct spots *spots)
{
	return vec_find(spot, spots, flow_register_at(arena, spot) == NO_REGISTER);
}

static bool mentions_duration(const struct request *request)
{
	return request && request_mentions(request, TERM_DURATION);
}

static struct pair_rules rules_for(struct resolver *resolver, struct subject *starts,
				   const struct subject *ends, const struct sites *end_sites)
{
	const struct policy *policy = &resolver->policy;
	struct spot *first = starts->spots.at;

	return (struct pair_rules){
		.is_span = policy->is_span,
		/* Only the kernel's return probe waits for the return of a tail call. */
		.is_superseded = policy->is_span || ends->spots.at[0].kind != SPOT_RETURN ||
				 (!policy->is_hurried && !first->target->is_kernel &&
				  !vec_find(spot, &starts->spots,
					    may_make_tail_call(resolver->arena, spot))),
		.may_switch_stacks = policy->shows_defaults && !first->target->is_kernel &&
				     !language_moves_stacks(spot_language(first)) &&
				     process_switches_stacks(resolver, first->target),
		.has_condition = resolver->spec->condition,
		.has_end_condition = vec_find(site, end_sites, site->condition),
		.tests_duration = mentions_duration(resolver->spec->condition),
		.has_end_values = vec_find(
			site, end_sites, vec_find(value, &site->values, value->role == ROLE_SHOWN)),
	};
}

static err_t plan_ends(struct resolver *resolver, struct subject *starts, struct span_end *ends,
		       bool is_inner, struct plan *plan)
{
	struct call_spots call = {
		.ends = &ends->subject.spots,
		.end_targets = ends->targets,
		.has_goroutines = !lacks_goroutine(resolver->arena, &starts->spots) &&
				  !lacks_goroutine(resolver->arena, &ends->subject.spots)
	};
	struct planned_event *start, *end;

	TRY(plan_event(resolver, starts, &call, plan));
	start = *vec_last(plan);
	TRY(plan_event(resolver, &ends->subject, &call, plan));
	end = *vec_last(plan);
	start->edge = SDTPROBE_EDGE_ENTRY;
	end->edge = SDTPROBE_EDGE_RETURN;
	end->group = start->group;
	start->entry = end->entry = start;
	start->rules = rules_for(resolver, starts, &ends->subject, &end->sites);
	start->rules.is_inner = is_inner;
	end->rules = start->rules;
	if (start->rules.may_switch_stacks && resolver->opts.purpose == SDTPROBE_FOR_TREES)
		remark(resolver, SDTPROBE_WARNING,
		       "the program switches stacks, so a tree may have the calls of other "
		       "coroutines that ran in its thread");
	return NULL;
}

/* An inlined copy has no return, so it gets no entry either. */
static err_t plan_calls(struct resolver *resolver, struct subject *subject, bool is_inner,
			struct plan *plan)
{
	struct span_end returns = { *subject, resolver->targets };

	returns.subject.spots = (struct spots){};
	vec_each(spot, &subject->spots)
		vec_push(resolver->arena, &returns.subject.spots, *spot);
	TRY(move_to_returns(resolver, &returns.subject));
	vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
	/* Nobody has asked for it by name, and a tree would show such calls as never finished. */
	if (is_inner && returns.subject.spots.at[0].kind != SPOT_RETURN &&
	    vec_find(spot, &subject->spots, may_make_tail_call(resolver->arena, spot)))
		return fail(SDTPROBE_EREFUSED,
			    "the returns of %s through a tail call cannot be seen", subject->name);
	return plan_ends(resolver, subject, &returns, is_inner, plan);
}

err_t settle_spots(struct resolver *resolver, struct subject *subject)
{
	TRY(refine_subject(resolver, subject));
	if (resolver->spec->point.is_return)
		TRY(move_to_returns(resolver, subject));
	return probe_has(resolver->spec, reads_machine_state)
		       ? keep_spots_for_raw_registers(resolver, subject)
		       : NULL;
}

err_t plan_subject(struct resolver *resolver, struct subject *subject, struct span_end *span_end,
		   bool is_inner, struct plan *plan)
{
	if (resolver->policy.pairs_calls && !span_end) {
		TRY(refine_subject(resolver, subject));
		return plan_calls(resolver, subject, is_inner, plan);
	}
	TRY(settle_spots(resolver, subject));
	return span_end ? plan_ends(resolver, subject, span_end, false, plan)
			: plan_event(resolver, subject, NULL, plan);
}
