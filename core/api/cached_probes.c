// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/cached_probes.h"

#include "engine/tracefs/spelling.h"
#include "notes/cache.h"
#include "resolve/safety/checks.h"

/* The same text has other sites under --no-inlines. */
const char *cache_key(const struct resolver *resolver)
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

err_t take_from_cache(struct resolver *resolver, struct events *events)
{
	struct target *target = resolver->targets->all.at[0];
	size_t sites = 0;

	/* An entry is for one build. */
	if (!target->file.build_id || resolver->policy.pairs_calls ||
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
			choose_kernel_path(site->file);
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
	remarks_flush_sites(&resolver->remarks);
	if (events->count)
		say(resolver->context, SDTPROBE_NOTE,
		    "'%s' is taken from the cache for build id %s", resolver->spec->text,
		    target->file.build_id);
	return NULL;
}

err_t mention_other_builds(struct resolver *resolver, err_t error)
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

err_t check_cacheable(const struct resolver *resolver, const struct events *events)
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
