// SPDX-License-Identifier: LGPL-2.1-or-later
/* The steps around the transaction that adds a user's events: their names, ids and notes. */
#include "engine/tracefs/add.h"

#include "engine/tracefs/event_names.h"
#include "engine/tracefs/event_users.h"
#include "engine/tracefs/ids.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/transaction.h"
#include "notes/store.h"

static err_t save_notes(struct change *change, const struct lowered_events *events)
{
	struct events added = events_of(change->arena, events);
	struct map live = {};

	learn_ids(change, &added);

	vec_each(site, &change->listed)
		set_add(change->arena, &live, event_key(change->arena, site->group, site->name));
	return notes_save(change->arena, &added, &live);
}

static void warn_of_lost_notes(const struct context *context, err_t error)
{
	best_effort(say(context, SDTPROBE_WARNING,
			"no notes were kept, so recordings will be printed raw: %s; SDTPROBE_NOTES "
			"names another folder",
			sdtprobe_error_message(error)));
	sdtprobe_error_free(error);
}

static err_t add_with_new_ids(struct change *change, struct lowered_events *events)
{
	struct id_holders holders = { .change = change };
	ON_SCOPE_EXIT(holders, release_ids, &holders);

	reserve_old_ids(&holders, events);
	return add_events(change, events);
}

/* Once the kernel has changed, nothing that follows may make a failure of it. */
static void finish_add(struct change *change, const struct lowered_events *events,
		       const struct buffer_fills *fills, bool is_added)
{
	err_t error = is_added ? guarded(save_notes(change, events)) : NULL;

	if (error)
		warn_of_lost_notes(change->tracefs->context, error);
	report_emptied_buffers(change->arena, change->tracefs, fills);
}

err_t apply_events(const struct tracefs *tracefs, struct lowered_events *events,
		   const struct sdtprobe_apply_opts *opts)
{
	SCRATCH(scratch, tracefs->context->arena);
	struct buffer_fills fills = {};
	SCOPED_CHANGE(change);
	err_t error;

	TRY(change_begin(scratch, tracefs, &change));
	if (!opts->dry_run)
		clear_abandoned(&change);
	TRY(settle_names(tracefs->context, scratch, &change, events, opts));
	if (opts->dry_run)
		return check_supported(&tracefs->abilities, events);
	if (vec_find(lowered, events, lowered->state == SDTPROBE_REPLACED))
		fills = measure_buffers(scratch, tracefs);
	error = add_with_new_ids(&change, events);
	finish_add(&change, events, &fills, !error);
	return error;
}
