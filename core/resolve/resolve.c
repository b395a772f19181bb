// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The order of the steps, and what a wildcard may skip. For each function or marker:
 *
 *	place/	finds its spots: entries, lines, inlined calls or returns
 *	sites.c	binds the values at each spot (bind/), and then makes it safe (safety/)
 *	engine	lowers the planned events into its own form
 */
#include "resolve/resolve.h"

#include "program/elf/names.h"
#include "resolve/bind/other_tools.h"
#include "resolve/place/places.h"
#include "resolve/place/returns.h"
#include "resolve/sites.h"

#define DEFAULT_MAX_SITES 10000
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
		if (vec_find(value, &site->values,
			     shows_a_function(&value->display) ||
				     (value->shape && shape_shows_a_function(value->shape))) ||
		    (site->is_return_probe &&
		     target_symbols(spot->target)->all.count <= FEW_SYMBOLS))
			target_list_functions(spot->target);
	}
}

static err_t plan_event(struct resolver *resolver, struct subject *subject, struct plan *plan)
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

	TRY(make_sites(resolver, subject, &event->sites));
	if (resolver->policy.keeps_events)
		list_functions_for_notes(subject, &event->sites);
	vec_push(resolver->arena, plan, event);
	return NULL;
}

/* An inlined copy has no return, so it gets no entry either. */
static err_t plan_pair(struct resolver *resolver, struct subject *subject, struct plan *plan)
{
	struct subject returns = *subject;

	returns.spots = (struct spots){};
	vec_each(spot, &subject->spots)
		vec_push(resolver->arena, &returns.spots, *spot);
	TRY(move_to_returns(resolver, &returns));
	TRY(plan_event(resolver, &returns, plan));
	vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
	TRY(plan_event(resolver, subject, plan));
	vec_each(event, plan)
		(*event)->entry = *vec_last(plan);
	return NULL;
}

static err_t plan_single(struct resolver *resolver, struct subject *subject, struct plan *plan)
{
	if (resolver->spec->point.is_return)
		TRY(move_to_returns(resolver, subject));
	if (probe_has(resolver->spec, reads_machine_state))
		TRY(keep_spots_for_raw_registers(resolver, subject));
	return plan_event(resolver, subject, plan);
}

static err_t resolve_subject(struct resolver *resolver, struct subject *subject, size_t *site_count)
{
	struct plan plan = {};

	TRY(refine_subject(resolver, subject));
	TRY((resolver->policy.pairs_calls ? plan_pair : plan_single)(resolver, subject, &plan));
	return resolver->engine->lower(resolver->engine, &plan, &resolver->remarks, site_count);
}

err_t check_site_count(const struct resolver *resolver, size_t sites)
{
	size_t limit = resolver->opts.max_sites ?: DEFAULT_MAX_SITES;

	if (sites <= limit)
		return NULL;
	return with_hint(fail(SDTPROBE_EREFUSED, "'%s' has too many sites: more than %zu",
			      resolver->spec->point.text, limit),
			 "narrow it, or raise the limit with %s",
			 option_name(resolver->context, "sdtprobe_plan_opts.max_sites"));
}

/* Only --latency pairs calls, and it has no use for values or for a place within a function. */
static err_t check_pairable(struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	const struct point *point = &spec->point;
	err_t error;

	if (spec->condition)
		return fail(SDTPROBE_EUSAGE,
			    "latency is measured for every call, and takes no condition");
	if ((point->kind == POINT_FUNCTION || point->kind == POINT_ADDRESS) && !point->has_offset &&
	    !point->has_line && !point->pattern && !spec->requests.count)
		return NULL;
	error = fail(
		SDTPROBE_EUSAGE,
		"latency is measured for a whole function, without arguments, and '%s' is not that",
		spec->text);
	return spec->requests.count ? with_hint_for_other_tools(resolver, spec->requests.at, error)
				    : error;
}

/* Without its semaphore a marker is never reached, so even a wildcard must not go on in silence. */
static err_t check_semaphores(const struct subjects *subjects)
{
	vec_each(subject, subjects) {
		const struct spot *guarded =
			vec_find(spot, &subject->spots, spot->marker && spot->marker->semaphore);

		if (guarded)
			return fail(SDTPROBE_EKERNEL,
				    "%s:%s has a semaphore, and this kernel cannot raise one",
				    guarded->marker->provider, guarded->marker->name);
	}
	return NULL;
}

err_t resolve_probe(struct resolver *resolver)
{
	const char *first_skip = NULL;
	size_t skipped = 0, sites = 0;
	struct subjects subjects;

	if (resolver->policy.pairs_calls)
		TRY(check_pairable(resolver));
	TRY(find_subjects(resolver, &subjects));
	if (!resolver->engine->raises_semaphores)
		TRY(check_semaphores(&subjects));
	resolver->has_place = true;
	vec_each(subject, &subjects) {
		err_t error = resolve_subject(resolver, subject, &sites);

		remarks_flush_sites(&resolver->remarks);
		if (error && (!resolver->policy.skips_failures || subjects.count == 1))
			return error;
		if (error) {
			const char *why = error_text(resolver->arena, error);

			say(resolver->context, SDTPROBE_DETAIL, "skipped: %s", why);
			first_skip = skipped++ ? first_skip : why;
		}
		TRY(check_site_count(resolver, sites));
	}
	if (!sites)
		return fail(SDTPROBE_EREFUSED,
			    "none of the %zu matches of '%s' can be probed; for one, %s", skipped,
			    resolver->spec->point.text, first_skip);
	remarks_count_unsaid(&resolver->remarks);
	if (skipped)
		say(resolver->context, SDTPROBE_WARNING,
		    "skipped %zu of %zu matches (%s lists them); for one, %s", skipped,
		    subjects.count, option_name(resolver->context, "SDTPROBE_DETAIL"), first_skip);
	return NULL;
}
