// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the recorded events that a probe means, pairs them, and binds its values to them. */
#include "engine/replay/replay.h"

#include "syntax/filter.h"

static struct replayed_event *replayed(struct arena *arena, const struct recorded_event *event,
				       const struct site *site)
{
	return arena_make(
		arena, struct replayed_event, .event = event,
		.layout = layout_as_asked(arena, event->layout, event->format, event->noted, site));
}

/* As a live trace would call it. */
static const char *subject_of(const struct recorded_event *event)
{
	const struct probe_spec *probe = event->fields.probe;
	const struct point *point = probe ? &probe->point : NULL;

	return point && !probe->event && point->kind == POINT_FUNCTION && !point->is_return &&
			       equal(point->text, point->name) && !strpbrk(point->name, "?[") &&
			       (!strchr(point->name, '*') || strchr(point->name, '('))
		       ? point->name
		       : event->format->name;
}

/* Two probes may ask different things of one event. */
static const char *unused_name(struct arena *arena, const struct replayed_events *events,
			       const char *wanted)
{
	const char *name = wanted;

	for (unsigned int n = 1;
	     vec_find(each, events, equal((*each)->layout.type.entry_name, name)); n++)
		name = text_format(arena, "%s_%u", wanted, n);
	return name;
}

/* Go's returns are always probed at its return instructions, and its names have a package. */
static void warn_of_goroutines(struct resolver *resolver, const struct recorded_event *end,
			       const struct site *site)
{
	const struct event *noted = end->noted;
	const char *point = noted && noted->sites.count ? noted->sites.at[0].point : "";
	const char *dot = strchr(point, '.');

	if (noted && dot && !noted->is_return && !is_digit(strrchr(point, '.')[1]) &&
	    !vec_find(value, &site->values, value->role == ROLE_FLOW))
		remark(resolver, SDTPROBE_WARNING,
		       "calls are paired by thread, which is wrong for goroutines that share or "
		       "change threads; add both events with goroutine=%%r14, or on arm64 %%x28");
}

static err_t add_pair(struct resolver *resolver, struct recorded_event *start,
		      const struct recorded_events *ends, bool is_inner,
		      struct replayed_events *made)
{
	const struct probe_spec *spec = resolver->spec;
	struct arena *arena = resolver->arena;
	const char *name = unused_name(arena, made, start->layout->type.name);
	struct pair_rules rules = {
		.is_span = spec->until,
		.is_inner = is_inner,
		.has_condition = spec->condition,
		.tests_duration =
			spec->condition && request_mentions(spec->condition, TERM_DURATION),
	};
	struct replayed_events both = {};
	struct site start_site, end_site;

	vec_each(end, ends) {
		TRY(bind_to_events(resolver, &start->fields, &(*end)->fields, &start_site,
				   &end_site));
		warn_of_goroutines(resolver, *end, &end_site);
		rules.has_end_condition = end_site.condition;
		rules.has_end_values = vec_find(value, &end_site.values, value->role == ROLE_SHOWN);
		vec_push(arena, &both, replayed(arena, *end, &end_site));
		(*vec_last(&both))->layout.type.edge = SDTPROBE_EDGE_RETURN;
	}
	vec_push(arena, &both, replayed(arena, start, &start_site));
	(*vec_last(&both))->layout.type.edge = SDTPROBE_EDGE_ENTRY;
	(*vec_last(&both))->layout.type.name = name;
	(*vec_last(&both))->returns = spec->until ? NULL : ends->at[0];
	vec_each(each, &both) {
		(*each)->layout.type.entry_name = name;
		(*each)->layout.type.subject = subject_of(start);
		(*each)->layout.type.rules = rules;
		vec_push(arena, made, *each);
	}
	return NULL;
}

static err_t add_use(const struct recording *recording, struct resolver *resolver,
		     struct recorded_event *event, struct replayed_events *made)
{
	const struct probe_spec *until = resolver->spec->until;
	struct recorded_event *returns = recording_return_of(recording, event);
	struct recorded_events ends = { &returns, 1, 0 };
	struct site site;

	if (!resolver->policy.pairs_calls) {
		TRY(bind_to_events(resolver, &event->fields, NULL, &site, NULL));
		vec_push(resolver->arena, made, replayed(resolver->arena, event, &site));
		(*vec_last(made))->layout.type.subject = subject_of(event);
		return NULL;
	}
	if (until)
		TRY(recording_find(recording, &until->point, false, &ends));
	else if (!returns)
		return with_hint(
			fail(SDTPROBE_ENOTFOUND, "the recording has no event for its return"),
			"record FUNCTION%%return too, or give the event where it ends with %s",
			option_name(resolver->context, "sdtprobe_plan_add_span()"));
	return add_pair(resolver, event, &ends, false, made);
}

/* All the other functions that were recorded with their returns. */
static err_t add_beneath(const struct recording *recording, const struct resolver *resolver,
			 struct replayed_events *made)
{
	struct probe_spec spec = { .text = "", .point.text = "" };
	struct resolver inner = resolver_beside(resolver, NULL, &spec);
	const struct filter *filter = NULL;

	if (resolver->opts.inner)
		TRY(parse_filter(resolver->arena, resolver->opts.inner, &filter));
	inner.remarks = resolver->remarks;
	vec_each(event, &recording->events) {
		struct recorded_event *returns = recording_return_of(recording, *event);

		if (returns && !vec_find(each, made, (*each)->event == *event) &&
		    filter_passes(filter, (*event)->format->name, (*event)->layout->type.name,
				  subject_of(*event)))
			TRY(add_pair(&inner, *event, &(struct recorded_events){ &returns, 1, 0 },
				     true, made));
	}
	return NULL;
}

err_t replay_add(struct replay *replay, struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	struct replayed_events made = {};
	struct recorded_events found;
	err_t first = NULL;
	size_t used = 0;

	TRY(recording_find(replay->recording, &spec->point,
			   resolver->policy.pairs_calls && !spec->until, &found));
	/* A root that an earlier tree has taken as one beneath it is a root from now on. */
	vec_each(each, &replay->events)
		if (!(*each)->layout.type.rules.is_inner)
			vec_push(resolver->arena, &made, *each);
	vec_each(event, &found) {
		err_t error = add_use(replay->recording, resolver, *event, &made);

		used += !error;
		if (error && !first)
			first = with_context(error, "for %s", (*event)->layout->type.name);
		else
			sdtprobe_error_free(error);
	}
	/* A wildcard also finds events that lack the values, or are the returns themselves. */
	if (first && (!used || !is_glob(spec->point.name)))
		return first;
	if (first)
		say(resolver->context, SDTPROBE_DETAIL, "skipped %zu of %zu events; %s",
		    found.count - used, found.count, error_text(resolver->arena, first));
	if (resolver->opts.purpose == SDTPROBE_FOR_TREES)
		TRY(add_beneath(replay->recording, resolver, &made));
	replay->events = made;
	return NULL;
}
