// SPDX-License-Identifier: LGPL-2.1-or-later
#include "kernel/delete.h"

#include <errno.h>

#include "base/match.h"
#include "kernel/private.h"
#include "kernel/users.h"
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

static void switch_in(struct change *change, const struct listed_site *site,
		      const struct strings *instances, const char *state)
{
	vec_each(instance, instances)
		tracefs_put(change->arena, change->tracefs,
			    text_format(change->arena, "%s/events/%s/%s/enable", *instance,
					site->group, site->name),
			    state);
}

/* Why it is still there, or NULL. */
static const char *remove_event(struct change *change, const struct listed_site *site,
				const struct sdtprobe_events_opts *opts)
{
	struct strings holders = {};
	const char *why;
	int number;

	if (!opts->dry_run && is_of_running_trace(change, site->group))
		return text_format(change->arena,
				   "it is in use by a running %s, which will remove it",
				   option_name(change->tracefs->context, "sdtprobe_trace"));
	number = opts->dry_run ? EBUSY : change_remove(change, site->kind, site->group, site->name);

	if (number == EBUSY)
		holders = enabled_in(change->arena, change->tracefs, site->group, site->name);
	/* A trigger is somebody's set-up, and disabling would not free the event anyway. */
	why = number == EBUSY
		      ? held_by_trigger(change->arena, change->tracefs, site->group, site->name)
		      : NULL;
	if (why)
		return why;
	if (vec_find(holder, &holders,
		     opts->dry_run ? is_private_name(base_name(*holder))
				   : is_of_running_trace(change, base_name(*holder))))
		return text_format(change->arena, "it is in use by a running %s",
				   option_name(change->tracefs->context, "sdtprobe_trace"));
	if (opts->dry_run && (opts->force || !holders.count))
		return NULL;
	if (holders.count && opts->force) {
		switch_in(change, site, &holders, "0");
		number = change_remove(change, site->kind, site->group, site->name);
	}
	if (!number)
		return NULL;
	why = number == EBUSY ? why_busy(change->arena, change->tracefs, site->group, site->name)
			      : strerror(number);
	/* It could not go after all, so its users get it back. */
	if (opts->force)
		switch_in(change, site, &holders, "1");
	return holders.count && !opts->force
		       ? text_format(change->arena, "%s; %s disables it first", why,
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

err_t delete_events(const struct tracefs *tracefs, const struct filter *filter,
		    const struct sdtprobe_events_opts *opts, sdtprobe_removal_fn *each, void *data)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct buffer_fills fills;
	struct map seen = {};
	SCOPED_CHANGE(change);
	bool is_interrupted = false;
	size_t kept = 0;

	TRY(change_begin(scratch, tracefs, &change));
	fills = measure_buffers(scratch, tracefs);
	vec_each(site, &change.listed) {
		struct sdtprobe_removal removal = { .group = site->group, .event = site->name };

		if (!event_passes(scratch, filter, site->group, site->name) ||
		    !set_add(scratch, &seen, event_key(scratch, site->group, site->name)))
			continue;
		is_interrupted = change_should_stop(&change);
		if (is_interrupted)
			break;
		removal.kept = remove_event(&change, site, opts);
		kept += !!removal.kept;
		each(&removal, data);
	}
	report_emptied_buffers(scratch, tracefs, &fills);
	if (is_interrupted)
		return fail(SDTPROBE_EINTERRUPTED,
			    "interrupted; only the events reported above were removed");
	if (!seen.count)
		return no_match(&change, opts->filter);
	return kept ? fail(SDTPROBE_EBUSY, "%zu of %zu event%s could not be removed", kept,
			   seen.count, plural(seen.count))
		    : NULL;
}
