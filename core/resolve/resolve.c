// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The order of the steps, and what a wildcard may skip. For each function or marker:
 *
 *	place/	finds its spots: entries, lines, inlined calls or returns
 *	sites.c	binds the values at each spot (bind/), and then makes it safe (safety/)
 *	events.c	makes an event of those sites, or two where calls are paired
 *	engine	lowers the planned events into its own form
 */
#include "resolve/resolve.h"

#include "program/kernel.h"
#include "resolve/bind/other_tools.h"
#include "resolve/events.h"
#include "resolve/place/callees.h"
#include "resolve/place/places.h"

/* A plan for latency delivers bare hits, and has no use for values or a condition. */
static err_t check_pairable(struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	const struct point *point = &spec->point;
	bool is_whole = (point->kind == POINT_FUNCTION || point->kind == POINT_ADDRESS) &&
			!point->has_offset && !point->has_line && !point->pattern;
	err_t error;

	if (resolver->policy.is_question)
		return is_whole || spec->until ? NULL
					       : with_hint(fail(SDTPROBE_EUSAGE,
								"only a whole function has a "
								"return, and '%s' is not that",
								point->text),
							   "%s gives the place where its span ends",
							   option_name(resolver->context,
								       "sdtprobe_plan_add_span()"));
	if (spec->condition)
		return fail(SDTPROBE_EUSAGE,
			    "latency is measured for every call, and takes no condition");
	if (is_whole && !spec->requests.count)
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

static err_t find_probeable(struct resolver *resolver, struct subjects *subjects)
{
	TRY(find_subjects(resolver, subjects));
	return resolver->engine->raises_semaphores ? NULL : check_semaphores(subjects);
}

static err_t find_span_end_in(const struct resolver *resolver, struct span_end *end)
{
	struct probe_spec spec = *resolver->spec->until;
	struct resolver other;
	struct subjects subjects;

	/* This gives it the policy of a span, and the end of one is found as its start is. */
	spec.until = &spec;
	other = resolver_beside(resolver, end->targets, &spec);
	TRY(find_probeable(&other, &subjects));
	end->subject =
		(struct subject){ .name = subjects.at[0].name, .group = subjects.at[0].group };
	vec_each(subject, &subjects) {
		TRY(settle_spots(&other, subject));
		remarks_flush_sites(&other.remarks);
		vec_each(spot, &subject->spots) {
			vec_push(resolver->arena, &end->subject.spots, *spot);
			if (is_at_return(spot) && spot->kind != end->subject.spots.at[0].kind)
				return fail(
					SDTPROBE_EREFUSED,
					"the returns of %s and of %s take different kinds of probe",
					end->subject.name, subject->name);
		}
	}
	sort_spots(&end->subject.spots);
	return NULL;
}

/* A place that both the program and the kernel have is taken from where the span starts. */
static err_t find_span_end(const struct resolver *resolver, struct span_end *end)
{
	bool starts_in_kernel = resolver->targets->all.at[0]->is_kernel;
	struct target_set *kernel =
		resolver->end_kernel && starts_in_kernel ? resolver->targets : NULL;
	err_t error;

	end->targets = kernel;
	if (kernel && !failed(find_span_end_in(resolver, end)))
		return NULL;
	end->targets = resolver->end_targets;
	error = find_span_end_in(resolver, end);
	if (!error)
		return NULL;
	end->targets = arena_alloc(resolver->arena, 1, sizeof(*end->targets));
	if (!resolver->end_kernel || kernel || sdtprobe_error_code(error) != SDTPROBE_ENOTFOUND ||
	    failed(open_kernel_targets(resolver->end_kernel, NULL, end->targets)) ||
	    failed(find_span_end_in(resolver, end)))
		return with_context(error, "the span cannot end at '%s'",
				    resolver->spec->until->point.text);
	sdtprobe_error_free(error);
	say(resolver->context, SDTPROBE_NOTE, "taking '%s' from the kernel",
	    resolver->spec->until->point.text);
	return NULL;
}

/* What became of some subjects. */
struct outcome {
	size_t sites, skipped;
	const char *first_skip;
};

static err_t resolve_subjects(struct resolver *resolver, const struct subjects *subjects,
			      struct span_end *span_end, bool are_inner, struct outcome *outcome)
{
	vec_each(subject, subjects) {
		struct plan plan = {};
		err_t error;

		report_progress(resolver->context, "placing probes", subject - subjects->at,
				subjects->count);
		error = plan_subject(resolver, subject, span_end, are_inner, &plan)
				?: resolver->engine->lower(resolver->engine, &plan,
							   &resolver->remarks, &outcome->sites);

		remarks_flush_sites(&resolver->remarks);
		if (error && !are_inner &&
		    (!resolver->policy.skips_failures || subjects->count == 1))
			return error;
		if (error) {
			const char *why = error_text(resolver->arena, error);

			say(resolver->context, SDTPROBE_DETAIL, "skipped: %s", why);
			outcome->first_skip = outcome->skipped++ ? outcome->first_skip : why;
		}
		TRY(check_site_count(resolver, outcome->sites));
	}
	return NULL;
}

static void say_as_detail(UNUSED enum sdtprobe_level level, const char *text, void *context)
{
	say(context, SDTPROBE_DETAIL, "%s", text);
}

/* Each is taken as the match of a wildcard, of which nobody needs to hear one by one. */
static err_t resolve_beneath(const struct resolver *resolver, const struct subjects *roots,
			     size_t sites)
{
	const char *root = resolver->spec->point.text;
	struct probe_spec spec = { .text = root,
				   .point = { .kind = POINT_FUNCTION, .text = root } };
	struct resolver inner = resolver_beside(resolver, resolver->targets, &spec);
	struct outcome outcome = { .sites = sites };
	struct context quiet = *resolver->context;
	struct subjects subjects;
	size_t probed;

	quiet.opts.on_message = say_as_detail;
	quiet.opts.message_data = (void *)resolver->context;
	inner.remarks.context = &quiet;
	resolver_set_wildcard(&inner, true);
	TRY(find_functions_beneath(&inner, roots, &subjects));
	TRY(resolve_subjects(&inner, &subjects, NULL, true, &outcome));
	probed = subjects.count - outcome.skipped;
	if (probed)
		say(resolver->context, SDTPROBE_NOTE,
		    "probing %zu function%s beneath %s; the times include what those probes cost",
		    probed, plural(probed), root);
	else
		say(resolver->context, SDTPROBE_NOTE,
		    "no function is probed beneath %s; %s names those that it calls through a "
		    "pointer or in a library",
		    root, option_name(resolver->context, "sdtprobe_plan_opts.inner"));
	if (outcome.skipped)
		say(resolver->context, SDTPROBE_NOTE,
		    "%zu more cannot be probed (%s lists them); for one, %s", outcome.skipped,
		    option_name(resolver->context, "SDTPROBE_DETAIL"), outcome.first_skip);
	return NULL;
}

/*
 * A large program has millions of inlined copies, and '*' would take minutes and gigabytes to reach
 * the limit. Nearly every copy becomes a site, unless the probe asks for what many may lack.
 */
static size_t hopeless_copy_count(const struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	const struct point *point = &spec->point;
	size_t limit = site_limit(resolver);

	if (resolver->opts.no_inlines || resolver->policy.pairs_calls || spec->condition ||
	    spec->sum || spec->sample || point->qualifier || point->pattern || point->has_line ||
	    point->has_offset || point->is_return ||
	    vec_find(request, &spec->requests, !equal(request->text, "$params")))
		return 0;
	return limit < SIZE_MAX / 100 ? MAXIMUM(10 * limit, 100000) : 0;
}

err_t resolve_probe(struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	struct outcome outcome = {};
	struct subjects subjects;
	struct span_end span_end;

	report_progress(resolver->context, "finding the places", 0, 0);
	if (resolver->policy.pairs_calls)
		TRY(check_pairable(resolver));
	resolver->hopeless_copy_count = hopeless_copy_count(resolver);
	TRY(find_probeable(resolver, &subjects));
	resolver->has_place = true;
	if (spec->until)
		TRY(find_span_end(resolver, &span_end));
	TRY(resolve_subjects(resolver, &subjects, spec->until ? &span_end : NULL, false, &outcome));
	if (!outcome.sites)
		return fail(SDTPROBE_EREFUSED,
			    "none of the %zu matches of '%s' can be probed; for one, %s",
			    outcome.skipped, spec->point.text, outcome.first_skip);
	remarks_count_unsaid(&resolver->remarks);
	if (outcome.skipped)
		say(resolver->context, SDTPROBE_WARNING,
		    "skipped %zu of %zu matches (%s lists them); for one, %s", outcome.skipped,
		    subjects.count, option_name(resolver->context, "SDTPROBE_DETAIL"),
		    outcome.first_skip);
	return resolver->opts.purpose == SDTPROBE_FOR_TREES
		       ? resolve_beneath(resolver, &subjects, outcome.sites)
		       : NULL;
}
