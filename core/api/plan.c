// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/session.h"
#include "engine/tracefs/add.h"
#include "engine/tracefs/long_strings.h"
#include "engine/tracefs/spelling.h"
#include "notes/cache.h"
#include "resolve/remarks.h"

err_t sdtprobe_check_syntax(struct sdtprobe *session, const char *probe)
{
	return guarded(parse_probe(session->context.arena, probe, &(struct probe_spec){}));
}

static err_t new_plan(struct sdtprobe *session, const struct sdtprobe_plan_opts *given,
		      struct sdtprobe_plan **plan)
{
	TAKE_OPTS(sdtprobe_plan_opts, opts, given);

	if (opts.cache && (opts.unsafe || opts.purpose))
		return fail(SDTPROBE_EUSAGE,
			    "neither unsafe probes nor those of a trace can be cached");
	*plan = arena_make(session->context.arena, struct sdtprobe_plan, .session = session,
			   .opts = opts);
	return NULL;
}

err_t sdtprobe_plan_new(struct sdtprobe *session, const struct sdtprobe_plan_opts *opts,
			struct sdtprobe_plan **plan)
{
	return guarded(new_plan(session, opts, plan));
}

/* The same text has other sites under --no-inlines. */
static const char *cache_key(const struct resolver *resolver)
{
	const char *text = resolver->spec->text;

	return resolver->opts.no_inlines ? text_format(resolver->arena, "--no-inlines %s", text)
					 : text;
}

/* As in perf, %EVENT also names a cached probe. */
static bool is_cached_form(const struct event *event, const struct resolver *resolver)
{
	const struct probe_spec *spec = resolver->spec;
	const struct point *point = &spec->point;

	return equal(event->probe, cache_key(resolver)) ||
	       (point->kind == POINT_MARKER && !spec->requests.count &&
		equal(point->name, event->name) && !after_prefix(event->group, "sdt_") &&
		(!point->provider || equal(point->provider, event->group)));
}

static err_t take_from_cache(struct resolver *resolver, struct events *events)
{
	struct target *target = resolver->targets->all.at[0];
	size_t sites = 0;

	/* An entry is for one build. */
	if (!target->file.build_id || resolver->opts.purpose == SDTPROBE_FOR_LATENCY ||
	    (*vec_last(&resolver->targets->all))->is_variant)
		return NULL;
	*events = cache_read(resolver->arena, target->file.build_id);
	vec_keep(event, events, is_cached_form(*event, resolver));
	/* With debug information at hand, a fresh answer is never worse. */
	if (events->count && equal(events->at[0]->probe, cache_key(resolver)) &&
	    (target_debuginfo(target) ||
	     (!target->is_kernel && binary_is_debug_only(target->program->binary))))
		events->count = 0;
	vec_each(event, events) {
		vec_each(site, &(*event)->sites) {
			if (!target->file.functions.count)
				target->file.functions = site->file->functions;
			site->file = &target->file;
		}
		if ((*event)->is_kernel != target->is_kernel)
			return fail(SDTPROBE_EFILE, "the cache for build id %s is damaged",
				    target->file.build_id);
		vec_each(site, &(*event)->sites)
			TRY(check_cached_site(resolver, target, *event, site));
		if (resolver->spec->event && !equal((*event)->probe, cache_key(resolver))) {
			(*event)->group = resolver->spec->group ?: (*event)->group;
			(*event)->name = resolver->spec->event;
		}
		/* The file may have had another name where it was resolved. */
		if (!resolver->spec->group && resolver->spec->point.kind != POINT_MARKER)
			(*event)->group =
				group_for_target(resolver->arena, resolver->targets, target);
		TRY(check_event(resolver->arena, *event));
		TRY(check_site_count(resolver, sites += (*event)->sites.count));
	}
	flush_site_remarks(resolver);
	if (events->count)
		say(resolver->context, SDTPROBE_NOTE,
		    "'%s' is taken from the cache for build id %s", resolver->spec->text,
		    target->file.build_id);
	return NULL;
}

static err_t mention_other_builds(struct resolver *resolver, err_t error)
{
	const struct probed_file *file = &resolver->targets->all.at[0]->file;
	struct events cached = cache_read_all(resolver->arena);
	struct event **other =
		vec_find(event, &cached,
			 is_cached_form(*event, resolver) &&
				 !equal((*event)->sites.at[0].file->build_id, file->build_id));

	if (!other)
		return error;
	return with_hint(error,
			 "the cache has this probe for build id %s, but this file's build id is %s",
			 (*other)->sites.at[0].file->build_id, file->build_id ?: "missing");
}

static err_t check_cacheable(const struct resolver *resolver, const struct events *events)
{
	const struct target *target = resolver->targets->all.at[0];

	if (!target->file.build_id)
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "%s has no build id, so its probes cannot be cached",
				      target->name),
				 "link it with -Wl,--build-id");
	if (vec_find(event, events, vec_find(site, &(*event)->sites, site->file != &target->file)))
		return with_hint(fail(SDTPROBE_EREFUSED,
				      "'%s' has sites outside %s, so it cannot be cached for it",
				      resolver->spec->text, target->name),
				 "name the file that defines it");
	return NULL;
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

err_t resolve_for_plan(struct sdtprobe_plan *plan, struct resolver *resolver, struct events *events)
{
	err_t error;

	*events = (struct events){};
	TRY(check_marker_file(resolver));
	TRY(take_from_cache(resolver, events));
	if (events->count)
		return NULL;
	error = resolve_probe(resolver, events);
	if (error)
		return mention_other_builds(resolver, error);
	if (plan->opts.cache) {
		TRY(check_cacheable(resolver, events));
		vec_each(event, events)
			(*event)->probe = cache_key(resolver);
		vec_push(resolver->arena, &plan->to_cache, *events);
	}
	return NULL;
}

static void check_strings(struct sdtprobe *session, const char *probe, const struct events *events)
{
	SCRATCH(scratch, session->context.arena);

	vec_each(event, events)
		if (!(*event)->is_kernel &&
		    warn_of_long_strings(&session->tracefs, probe,
					 spell_definition(scratch, *event, (*event)->sites.at)))
			return;
}

static err_t add_to_plan(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			 const char *text)
{
	struct sdtprobe *session = plan->session;
	struct arena *arena = session->context.arena;
	struct probe_spec spec;
	struct resolver resolver = { .context = &session->context,
				     .arena = arena,
				     .targets = &target->set,
				     .spec = &spec,
				     .opts = plan->opts };
	struct events events;

	if (plan->is_applied)
		return fail(SDTPROBE_EUSAGE, "the plan has been applied already");
	TRY(parse_probe(arena, text, &spec));
	if (!session->context.opts.offline)
		TRY(session_connect(session));
	TRY(target->or_kernel ? resolve_in_either(plan, target, &resolver, &events)
			      : resolve_for_plan(plan, &resolver, &events));
	if (session->abilities.panics_on_warning)
		check_strings(session, text, &events);
	vec_reserve(arena, &plan->events, plan->events.count + events.count);
	/* The cache keeps an event's own name, whatever -f makes of it here. */
	vec_each(event, &events)
		vec_push(arena, &plan->events,
			 plan->opts.cache ? arena_copy(arena, *event, sizeof(**event)) : *event);
	return NULL;
}

err_t sdtprobe_plan_add(struct sdtprobe_plan *plan, struct sdtprobe_target *target,
			const char *probe)
{
	return reading_files(plan->session, add_to_plan(plan, target, probe));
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

void report_site(struct arena *arena, const struct event *event, const struct site *site,
		 sdtprobe_site_fn *each, void *data)
{
	TEXT(names, arena);

	vec_each(field, &event->fields) {
		text_separate(&names, " ");
		text_add(&names, field->name);
	}
	each(&(struct sdtprobe_site){ .group = event->group,
				      .event = event->name,
				      .point = site->point,
				      .file = site->file->path,
				      .arguments = text_string(&names),
				      .definition = spell_definition(arena, event, site),
				      .build_id = site->file->build_id,
				      .state = event->state,
				      .is_kernel = event->is_kernel,
				      .is_return = event->edge == SDTPROBE_EDGE_RETURN,
				      .asked_point = event->asked_point,
				      .asked_arguments = event->asked_arguments,
				      .kind = probe_kind_name(kind_of_event(event)) },
	     data);
}

static err_t report_plan(struct sdtprobe_plan *plan, sdtprobe_site_fn *each, void *data)
{
	SCRATCH(scratch, plan->session->context.arena);

	vec_each(event, &plan->events)
		if (!(*event)->is_skipped)
			vec_each(site, &(*event)->sites)
				report_site(scratch, *event, site, each, data);
	return NULL;
}

err_t sdtprobe_plan_sites(struct sdtprobe_plan *plan, sdtprobe_site_fn *each, void *data)
{
	return guarded(report_plan(plan, each, data));
}
