// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entry points for plans: probes are resolved and lowered one by one, and applied together. */
#include "api/cached_probes.h"
#include "api/session.h"
#include "engine/tracefs/add.h"
#include "engine/tracefs/event_names.h"
#include "engine/tracefs/long_strings.h"
#include "engine/tracefs/spelling.h"
#include "notes/cache.h"
#include "resolve/place/callees.h"
#include "syntax/filter.h"

err_t sdtprobe_check_syntax(struct sdtprobe *session, const char *probe)
{
	return guarded(parse_probe(session->context.arena, probe, &(struct probe_spec){}));
}

static err_t check_at_most(const char *option, size_t number, int most)
{
	if (number <= (size_t)most)
		return NULL;
	return fail(SDTPROBE_EUSAGE, "%s can be at most %d", option, most);
}

/* Sets *text to a copy of itself, and *request to what it says. It may be NULL. */
static err_t take_quantity(struct arena *arena, const char **text, const struct request **request)
{
	struct strings words = split_values(arena, *text ?: "");
	struct request parsed;

	if (!*text)
		return NULL;
	*text = strings_join(arena, &words, " ", SIZE_MAX);
	if (words.count != 1)
		return syntax_error("a sum or a histogram is of one value, and '%s' is not that",
				    *text);
	TRY(parse_request(arena, *text, &parsed));
	if (parsed.term->kind >= TERM_PARAMS && parsed.term->kind <= TERM_BACKTRACE)
		return syntax_error("a sum or a histogram is of a number, and '%s' is not that",
				    *text);
	*request = arena_copy(arena, &parsed, sizeof(parsed));
	return NULL;
}

static err_t take_question(struct sdtprobe_plan *plan)
{
	const struct context *context = &plan->session->context;
	struct sdtprobe_plan_opts *opts = &plan->opts;

	if (opts->purpose > SDTPROBE_FOR_DURATIONS ||
	    ((opts->sum || opts->histogram) && opts->purpose != SDTPROBE_FOR_COUNTS) ||
	    ((opts->inner || opts->depth) && opts->purpose != SDTPROBE_FOR_TREES))
		return fail(SDTPROBE_EUSAGE, "those options do not suit the plan's purpose");
	TRY(check_at_most(option_name(context, "sdtprobe_plan_opts.depth"), opts->depth,
			  DEEPEST_REACH));
	TRY(check_at_most(option_name(context, "sdtprobe_plan_opts.max_stack_kb"),
			  opts->max_stack_kb, LARGEST_MAX_STACK_KB));
	if (opts->inner) {
		opts->inner = text_copy(context->arena, opts->inner);
		TRY(parse_filter(context->arena, opts->inner, &(const struct filter *){ NULL }));
	}
	TRY(take_quantity(context->arena, &opts->sum, &plan->sum));
	return take_quantity(context->arena, &opts->histogram, &plan->sample);
}

static err_t new_plan(struct sdtprobe *session, const struct sdtprobe_plan_opts *given,
		      struct sdtprobe_plan **plan)
{
	TAKE_OPTS(sdtprobe_plan_opts, opts, given);
	struct sdtprobe_plan *made;

	if (opts.cache && (opts.unsafe || opts.purpose))
		return fail(SDTPROBE_EUSAGE,
			    "neither unsafe probes nor those of a trace can be cached");
	if (opts.engine > SDTPROBE_ENGINE_TRACEFS ||
	    (opts.engine == SDTPROBE_ENGINE_BPF && !opts.purpose))
		return fail(SDTPROBE_EUSAGE, "that engine cannot serve this plan");
	TRY(check_at_most(option_name(&session->context, "sdtprobe_plan_opts.max_bytes"),
			  opts.max_bytes, LARGEST_MAX_BYTES));
	made = arena_make(session->context.arena, struct sdtprobe_plan, .session = session,
			  .opts = opts);
	TRY(take_question(made));
	*plan = made;
	return NULL;
}

err_t sdtprobe_plan_new(struct sdtprobe *session, const struct sdtprobe_plan_opts *opts,
			struct sdtprobe_plan **plan)
{
	return guarded(new_plan(session, opts, plan));
}

static err_t check_marker_file(const struct resolver *resolver)
{
	const struct point *point = &resolver->spec->point;
	const struct probed_file *file = &resolver->targets->all.at[0]->file;

	if (point->kind != POINT_MARKER || !point->qualifier || !file->path ||
	    (file->build_id && after_prefix(file->build_id, point->qualifier)) ||
	    equal(real_path(resolver->arena, OUR_ROOT, point->qualifier), file->path))
		return NULL;
	return fail(SDTPROBE_ENOTFOUND, "'%s' is neither the path nor the build id of %s",
		    point->qualifier, file->path);
}

static err_t keep_for_cache(struct sdtprobe_plan *plan, const struct resolver *resolver,
			    const struct lowered_events *lowered)
{
	struct events events = events_of(resolver->arena, lowered);

	TRY(check_cacheable(resolver, &events));
	vec_each(event, &events)
		(*event)->probe = cache_key(resolver);
	vec_push(resolver->arena, &plan->to_cache, events);
	return NULL;
}

static err_t resolve_afresh(struct sdtprobe_plan *plan, struct resolver *resolver,
			    struct lowered_events *events)
{
	err_t error = resolve_and_lower(plan, resolver, events);

	if (error)
		return mention_other_builds(resolver, error);
	return plan->opts.cache ? keep_for_cache(plan, resolver, events) : NULL;
}

err_t resolve_for_plan(struct sdtprobe_plan *plan, struct resolver *resolver,
		       struct lowered_events *events)
{
	struct events cached = {};

	*events = (struct lowered_events){};
	TRY(check_marker_file(resolver));
	if (!resolver->spec->condition && !plan->sum && !plan->sample)
		TRY(take_from_cache(resolver, &cached));
	vec_each(event, &cached)
		vec_push(resolver->arena, events, (struct lowered_event){ .event = *event });
	return cached.count ? NULL : resolve_afresh(plan, resolver, events);
}

static void check_strings(struct sdtprobe *session, const char *probe,
			  const struct lowered_events *events)
{
	SCRATCH(scratch, session->context.arena);

	vec_each(each, events)
		if (!each->event->is_kernel && !each->captures &&
		    warn_of_long_strings(
			    &session->tracefs, probe,
			    spell_definition(scratch, each->event, each->event->sites.at)))
			return;
}

/*
 * Processes that share a file share its probes, so one probe for each would count every hit twice.
 */
static void drop_repeats(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			 const char *probe, struct lowered_events *events)
{
	struct arena *arena = plan->session->context.arena;
	size_t kept = 0;

	vec_each(lowered, events) {
		const struct probed_file *file = lowered->event->sites.at[0].file;
		void **first = map_place(arena, &plan->probed_files,
					 text_format(arena, "%ju %ju %s", (uintmax_t)file->device,
						     (uintmax_t)file->inode, probe));

		*first = *first ?: target;
		if (*first == target)
			events->at[kept++] = *lowered;
	}
	events->count = kept;
}

/* What the caller has asked to add. */
struct addition {
	struct sdtprobe_target *target, *end_target;
	const char *probe, *until; /* the second is NULL but for a span */
};

static err_t parse_addition(struct sdtprobe_plan *plan, const struct addition *asked,
			    struct probe_spec *spec)
{
	typeof(parse_probe) *parse = asked->target->recording ? parse_recorded_probe : parse_probe;
	struct arena *arena = plan->session->context.arena;
	struct probe_spec until;

	TRY(parse(arena, asked->probe, spec));
	spec->sum = plan->sum;
	spec->sample = plan->sample;
	if (!asked->until)
		return NULL;
	if (!is_question(plan->opts.purpose))
		return fail(SDTPROBE_EUSAGE, "a plan with that purpose has no spans");
	TRY(parse(arena, asked->until, &until));
	if (until.condition || until.event)
		return with_hint(syntax_error("the end of a span takes no %s",
					      until.event ? "name" : "condition"),
				 "put that with the probe that starts it");
	if (probe_has(&until, mentions_backtrace))
		return syntax_error("$backtrace is read where a span starts");
	spec->until = arena_copy(arena, &until, sizeof(until));
	return NULL;
}

static err_t add_recorded(struct sdtprobe_plan *plan, const struct addition *asked,
			  struct resolver *resolver)
{
	struct recording *recording = asked->target->recording;

	if (!recording || !plan->opts.purpose || plan->events.count || plan->replay.is_started ||
	    (plan->replay.recording && plan->replay.recording != recording) ||
	    (asked->until && asked->end_target != asked->target))
		return fail(
			SDTPROBE_EUSAGE,
			"a recording needs a plan of its own, for a trace that is yet to start");
	plan->replay.recording = recording;
	return replay_add(&plan->replay, resolver);
}

static err_t add_to_plan(struct sdtprobe_plan *plan, const struct addition *asked)
{
	struct sdtprobe_target *target = asked->target;
	struct sdtprobe *session = plan->session;
	struct arena *arena = session->context.arena;
	struct probe_spec spec;
	struct resolver resolver = resolver_for(&session->context, &target->set, NULL, &plan->opts);
	const char *text = text_format(arena, "%s%s%s", asked->probe, asked->until ? "\n" : "",
				       asked->until ?: "");
	struct lowered_events events;

	if (plan->is_applied)
		return fail(SDTPROBE_EUSAGE, "the plan has been applied already");
	TRY(parse_addition(plan, asked, &spec));
	resolver_set_spec(&resolver, &spec);
	if (target->recording || plan->replay.recording ||
	    (asked->until && asked->end_target->recording))
		return add_recorded(plan, asked, &resolver);
	if (asked->until) {
		resolver.end_targets = &asked->end_target->set;
		resolver.end_kernel = asked->end_target->or_kernel ? &session->kernel : NULL;
	}
	TRY(connect_for_plan(plan));
	TRY(target->or_kernel ? resolve_in_either(plan, target, &resolver, &events)
			      : resolve_for_plan(plan, &resolver, &events));
	if (plan->opts.purpose && target->set.follows_process)
		drop_repeats(plan, target, text, &events);
	if (session->abilities.panics_on_warning)
		check_strings(session, asked->probe, &events);
	vec_reserve(arena, &plan->events, plan->events.count + events.count);
	vec_each(lowered, &events) {
		/* The cache keeps an event's own name, whatever -f makes of it here. */
		if (plan->opts.cache)
			lowered->event = arena_copy(arena, lowered->event, sizeof(*lowered->event));
		vec_push(arena, &plan->events, *lowered);
	}
	return NULL;
}

err_t sdtprobe_plan_add(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			const char *probe)
{
	return reading_files(
		plan->session,
		add_to_plan(plan, &(struct addition){ .target = target, .probe = probe }));
}

err_t sdtprobe_plan_add_span(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			     const char *probe, struct sdtprobe_target *end_target,
			     const char *until)
{
	return reading_files(
		plan->session,
		add_to_plan(plan, &(struct addition){ target, end_target, probe, until }));
}

static err_t apply_plan(struct sdtprobe_plan *plan, const struct sdtprobe_apply_opts *given)
{
	TAKE_OPTS(sdtprobe_apply_opts, opts, given);
	struct sdtprobe *session = plan->session;

	if (plan->is_applied || plan->opts.purpose)
		return fail(SDTPROBE_EUSAGE,
			    "the plan is for a trace, or has been applied already");
	vec_each(events, &plan->to_cache)
		TRY(cache_store(session->context.arena, events));
	plan->is_applied = !opts.dry_run;
	if (opts.dry_run && session->context.opts.offline)
		return settle_names(&session->context, session->context.arena, NULL, &plan->events,
				    &opts);
	TRY(session_connect(session));
	return apply_events(&session->tracefs, &plan->events, &opts);
}

err_t sdtprobe_plan_apply(struct sdtprobe_plan *plan, const struct sdtprobe_apply_opts *opts)
{
	return guarded(apply_plan(plan, opts));
}

void report_site(struct arena *arena, const struct lowered_event *lowered,
		 const struct event_site *site, sdtprobe_site_fn *each, void *data)
{
	const struct planned_event *planned = lowered->planned;
	const struct event *event = lowered->event;
	TEXT(names, arena);

	vec_each(field, &event->fields) {
		text_separate(&names, " ");
		text_add(&names, field->name);
	}
	if (lowered->captures)
		vec_each(value, &lowered->captures[site - event->sites.at].site->values) {
			if (value->role != ROLE_SHOWN)
				continue;
			text_separate(&names, " ");
			text_add(&names, value->name);
		}
	each(&(struct sdtprobe_site){ .group = event->group,
				      .event = event->name,
				      .point = site->point,
				      .file = site->file->path,
				      .arguments = text_string(&names),
				      .definition = spell_definition(arena, event, site),
				      .build_id = site->file->build_id,
				      .state = lowered->state,
				      .is_kernel = event->is_kernel,
				      .is_return = event->edge == SDTPROBE_EDGE_RETURN,
				      .asked_point = planned ? planned->asked_point : NULL,
				      .asked_arguments = planned ? planned->asked_values : NULL,
				      .kind = probe_kind_name(kind_of_event(event)) },
	     data);
}

static err_t report_plan(struct sdtprobe_plan *plan, sdtprobe_site_fn *each, void *data)
{
	SCRATCH(scratch, plan->session->context.arena);

	vec_each(lowered, &plan->events)
		vec_each(site, &lowered->event->sites)
			report_site(scratch, lowered, site, each, data);
	return NULL;
}

err_t sdtprobe_plan_sites(struct sdtprobe_plan *plan, sdtprobe_site_fn *each, void *data)
{
	return guarded(report_plan(plan, each, data));
}
