// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/delete.h"

#include <errno.h>

#include "base/match.h"
#include "engine/tracefs/event_users.h"
#include "engine/tracefs/private_names.h"
#include "notes/store.h"

bool event_passes(struct arena *arena, const struct filter *filter, const char *group,
		  const char *name)
{
	char *full = filter ? (char *)event_key(arena, group, name) : NULL;

	if (!full)
		return true;
	full[strlen(group)] = ':';
	return filter_passes(filter, full, name);
}

/* Switches an event on again in each instance, given the paths of its enable files. */
static void enable_again(void *paths)
{
	vec_each(path, (struct strings *)paths)
		put_at_path(*path, "1");
}

/*
 * Disables the event in @instances, and removes it. If that still fails, it is enabled there again,
 * and the result is the reason; else NULL.
 */
static const char *remove_by_force(struct change *change, const struct listed_site *site,
				   const struct strings *instances)
{
	struct strings disabled = {};
	ON_SCOPE_EXIT(disabled, enable_again, &disabled);
	int error_number;

	vec_each(instance, instances) {
		vec_push(change->arena, &disabled,
			 text_format(change->arena, "%s/%s/events/%s/%s/enable",
				     change->tracefs->path, *instance, site->group, site->name));
		put_at_path(*vec_last(&disabled), "0");
	}
	error_number = change_remove(change, site->kind, site->group, site->name);
	if (!error_number) {
		disabled.count = 0;
		return NULL;
	}
	return error_number == EBUSY
		       ? why_busy(change->arena, change->tracefs, site->group, site->name)
		       : strerror(error_number);
}

/* Returns NULL if the event is gone, or in a dry run would be; else the reason why it is kept. */
static const char *remove_event(struct change *change, const struct listed_site *site,
				const struct sdtprobe_events_opts *opts)
{
	struct strings holders = {};
	const char *why;
	int error_number;

	if (!opts->dry_run && clear_unless_running(change, site->group))
		return text_format(change->arena,
				   "it is in use by a running %s, which will remove it",
				   option_name(change->tracefs->context, "sdtprobe_trace"));
	/*
	 * A dry run acts as if the kernel had answered EBUSY, which leads to the checks for users.
	 */
	error_number =
		opts->dry_run ? EBUSY : change_remove(change, site->kind, site->group, site->name);

	if (error_number == EBUSY)
		holders = enabled_in(change->arena, change->tracefs, site->group, site->name);
	/* A trigger is somebody's set-up, and disabling would not free the event anyway. */
	why = error_number == EBUSY
		      ? held_by_trigger(change->arena, change->tracefs, site->group, site->name)
		      : NULL;
	if (why)
		return why;
	if (vec_find(holder, &holders,
		     opts->dry_run ? is_private_name(base_name(*holder))
				   : clear_unless_running(change, base_name(*holder))))
		return text_format(change->arena, "it is in use by a running %s",
				   option_name(change->tracefs->context, "sdtprobe_trace"));
	if (opts->dry_run && (opts->force || !holders.count))
		return NULL;
	if (holders.count && opts->force)
		return remove_by_force(change, site, &holders);
	/* A trace that is ending may have removed its own event, without waiting for our lock. */
	if (!error_number || (error_number == ENOENT && is_private_name(site->group)))
		return NULL;
	why = error_number == EBUSY
		      ? why_busy(change->arena, change->tracefs, site->group, site->name)
		      : strerror(error_number);
	return holders.count ? text_format(change->arena, "%s; %s disables it first", why,
					   option_name(change->tracefs->context,
						       "sdtprobe_events_opts.force"))
			     : why;
}

static err_t no_match(struct change *change, const char *filter)
{
	struct suggestions near = suggestions_for(change->arena, filter);

	vec_each(site, &change->listed)
		suggestions_offer(&near, strchr(filter, ':') ? text_format(change->arena, "%s:%s",
									   site->group, site->name)
							     : site->name);
	return with_suggestions(fail(SDTPROBE_ENOTFOUND, "no probe event matches '%s'", filter),
				&near);
}

struct removals VEC(struct sdtprobe_removal);

static err_t remove_matching(struct change *change, const struct filter *filter,
			     const struct sdtprobe_events_opts *opts, struct removals *removals)
{
	struct arena *arena = change->arena;
	struct map seen = {};
	size_t kept = 0;

	/* Reserve first, so that running out of memory cannot lose the report of a removal. */
	vec_reserve(arena, removals, change->listed.count + 1);
	vec_each(site, &change->listed) {
		if (!event_passes(arena, filter, site->group, site->name) ||
		    !set_add(arena, &seen, event_key(arena, site->group, site->name)))
			continue;
		report_progress(change->tracefs->context, "deleting events",
				site - change->listed.at, change->listed.count);
		if (change_should_stop(change))
			return fail(SDTPROBE_EINTERRUPTED,
				    "interrupted; only the events reported above were removed");
		vec_push(arena, removals,
			 (struct sdtprobe_removal){ .group = site->group,
						    .event = site->name,
						    .kept = remove_event(change, site, opts) });
		kept += !!vec_last(removals)->kept;
	}
	if (!seen.count)
		return no_match(change, opts->filter);
	return kept ? fail(SDTPROBE_EBUSY, "%zu of %zu event%s could not be removed", kept,
			   seen.count, plural(seen.count))
		    : NULL;
}

/* If memory runs out halfway, the caller still has to report the events that are gone. */
static err_t remove_matching_guarded(struct change *change, const struct filter *filter,
				     const struct sdtprobe_events_opts *opts,
				     struct removals *removals)
{
	return guarded(remove_matching(change, filter, opts, removals));
}

err_t delete_events(const struct tracefs *tracefs, const struct filter *filter,
		    const struct sdtprobe_events_opts *opts, sdtprobe_removal_fn *each, void *data)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct removals removals = {};
	struct buffer_fills fills;
	SCOPED_CHANGE(change);
	err_t error;

	TRY(change_begin(scratch, tracefs, &change));
	fills = measure_buffers(scratch, tracefs);
	error = remove_matching_guarded(&change, filter, opts, &removals);
	/* The callback may block, so it is called only after the lock is gone. */
	change_end(&change);
	vec_each(removal, &removals)
		each(removal, data);
	report_emptied_buffers(scratch, tracefs, &fills);
	return error;
}
