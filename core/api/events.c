// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public calls that list and delete events, in the kernel or in the cache. */
#include "api/session.h"
#include "engine/tracefs/delete.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/site_mapper.h"
#include "notes/cache.h"

/* The lines point into the text that was read, so an event's sites keep the kernel's order. */
static int by_event(const void *a, const void *b)
{
	const struct listed_site *left = a, *right = b;
	int order = strcmp(left->group, right->group) ?: strcmp(left->name, right->name);

	return order ?: COMPARE(left->line, right->line);
}

static struct events cached_events(struct arena *arena, const struct filter *filter)
{
	struct events events = cache_read_all(arena);

	vec_keep(event, &events, event_passes(arena, filter, (*event)->group, (*event)->name));
	return events;
}

static err_t list_events(struct sdtprobe *session, const struct sdtprobe_events_opts *given,
			 sdtprobe_site_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_events_opts, opts, given);
	struct site_mapper mapper = { .context = &session->context, .kernel = &session->kernel };
	struct arena *arena = session->context.arena;
	const struct filter *filter = NULL;
	bool is_left_behind = false;
	struct listed_sites sites;

	if (opts.filter)
		TRY(parse_filter(arena, opts.filter, &filter));
	if (opts.cache) {
		struct events events = cached_events(arena, filter);

		vec_each(event, &events)
			vec_each(site, &(*event)->sites)
				report_site(arena, &(struct lowered_event){ .event = *event }, site,
					    each, data);
		return NULL;
	}
	TRY(session_connect(session));
	TRY(tracefs_list(arena, &session->tracefs, &sites));
	if (!filter)
		mention_abandoned_instances(arena, &session->tracefs, &sites);
	vec_keep(site, &sites, event_passes(arena, filter, site->group, site->name));
	vec_sort(&sites, by_event);
	vec_each(listed, &sites) {
		struct sdtprobe_site site = map_listed_site(&mapper, listed);

		if (listed == sites.at || !equal(listed->group, listed[-1].group))
			is_left_behind = is_abandoned(arena, &session->tracefs, listed->group);
		if (is_left_behind)
			site.stale =
				"left behind by a killed trace; the next add or trace removes it";
		each(&site, data);
	}
	return NULL;
}

err_t sdtprobe_list(struct sdtprobe *session, const struct sdtprobe_events_opts *opts,
		    sdtprobe_site_fn *each, void *data)
{
	return reading_files(session, list_events(session, opts, each, data));
}

static err_t delete_cached(struct arena *arena, const struct filter *filter,
			   const struct sdtprobe_events_opts *opts, sdtprobe_removal_fn *each,
			   void *data)
{
	struct events events = cached_events(arena, filter);

	vec_each(event, &events) {
		if (!opts->dry_run)
			TRY(cache_remove(arena, *event));
		each(&(struct sdtprobe_removal){ .group = (*event)->group,
						 .event = (*event)->name },
		     data);
	}
	return events.count
		       ? NULL
		       : fail(SDTPROBE_ENOTFOUND, "no cached probe matches '%s'", opts->filter);
}

static err_t delete_matching(struct sdtprobe *session, const struct sdtprobe_events_opts *given,
			     sdtprobe_removal_fn *each, void *data)
{
	TAKE_OPTS(sdtprobe_events_opts, opts, given);
	const struct filter *filter;

	if (!opts.filter)
		return fail(SDTPROBE_EUSAGE, "deleting needs a filter; '*' is every event");
	TRY(parse_filter(session->context.arena, opts.filter, &filter));
	if (opts.cache)
		return delete_cached(session->context.arena, filter, &opts, each, data);
	TRY(session_connect(session));
	return delete_events(&session->tracefs, filter, &opts, each, data);
}

err_t sdtprobe_delete(struct sdtprobe *session, const struct sdtprobe_events_opts *opts,
		      sdtprobe_removal_fn *each, void *data)
{
	return guarded(delete_matching(session, opts, each, data));
}
