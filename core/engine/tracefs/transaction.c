// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Adding, all or nothing. The kernel has no transactions: each line takes effect as it is written.
 * So new events go first, since they are easily undone; replacements are tried under another name
 * before the old event is touched; and any failure or signal undoes what was done.
 */
#include "engine/tracefs/transaction.h"

#include <errno.h>

#include "engine/tracefs/event_users.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/refusal.h"
#include "notes/store.h"

/* What is being done to one event, and what must be undone. */
struct step {
	struct event *event;
	enum sdtprobe_state state;
	bool is_skipped; /* the kernel has refused it, and the add goes on without it */
	bool is_written; /* in part, at least */
	bool removed_old;
	struct strings old_lines; /* made beforehand, since undoing must not need memory */
};

struct transaction {
	struct change *change;
	struct VEC(struct step) steps;
	struct notes notes;	  /* read if an old event needs them */
	struct map reopened;	  /* a descriptor's path, by the path that leads to its file */
	struct map refused_sites; /* a set, by their addresses in memory */
	size_t refused;
	const char *first_refusal;
};

/* Whether the kernel has refused this one instruction, as against the whole definition. */
static bool is_about_the_place(int number)
{
	return number == EINVAL || number == EILSEQ || number == ENOENT || number == EADDRNOTAVAIL;
}

static bool is_refused(const struct transaction *transaction, const struct event_site *site)
{
	return map_get_number(&transaction->refused_sites, (uintptr_t)site);
}

static err_t take_back(struct change *change, struct step *step)
{
	const struct event *event = step->event;

	errno = step->is_written
			? change_remove(change, kind_of_event(event), event->group, event->name)
			: 0;
	if (errno)
		return fail_errno("cannot remove %s:%s again", event->group, event->name);
	step->is_written = false;
	return NULL;
}

static err_t skip_site(struct transaction *transaction, struct step *step, struct event_site *site,
		       err_t refusal)
{
	struct change *change = transaction->change;
	const char *why = error_text(change->arena, refusal);

	say(change->tracefs->context, SDTPROBE_DETAIL, "skipped: %s", why);
	if (!transaction->refused++)
		transaction->first_refusal = why;
	set_add_number(change->arena, &transaction->refused_sites, (uintptr_t)site);
	if (site->when_refused == SKIP_THE_SITE)
		return NULL;
	step->is_skipped = true;
	return take_back(change, step);
}

static err_t write_event(struct transaction *transaction, struct step *step)
{
	struct change *change = transaction->change;
	struct event *event = step->event;

	vec_each(site, &event->sites) {
		int number;

		if (step->is_skipped)
			break;
		if (is_refused(transaction, site))
			continue;
		report_progress(change->tracefs->context, "defining events",
				step - transaction->steps.at, transaction->steps.count);
		if (change_should_stop(change))
			return fail(SDTPROBE_EINTERRUPTED, "interrupted; the kernel is as it was");
		number = change_define(change, event, site);
		step->is_written |= !number;
		if (number && site->when_refused && is_about_the_place(number) &&
		    !step->removed_old)
			TRY(skip_site(transaction, step, site,
				      explain_refusal(change, event, site, number)));
		else if (number)
			return explain_refusal(change, event, site, number);
	}
	step->is_skipped |= !step->is_written;
	return NULL;
}

/*
 * Deleting the old event may empty trace buffers, so the new one is first tried under another name.
 */
static err_t try_out(struct transaction *transaction, struct step *real)
{
	const struct event *event = real->event;
	struct change *change = transaction->change;
	struct event *trial = arena_copy(change->arena, event, sizeof(*event));
	struct step *step = vec_last(&transaction->steps);

	trial->group = private_group(change->arena);
	*step = (struct step){ .event = trial };
	TRY(write_event(transaction, step));
	real->is_skipped = step->is_skipped;
	return take_back(change, step);
}

static bool is_site_of(const struct listed_site *site, const struct event *event)
{
	return equal(site->name, event->name) && equal(site->group, event->group);
}

static const struct listed_site *old_site(const struct change *change, const struct event *event)
{
	return vec_find(site, &change->listed, is_site_of(site, event));
}

/*
 * The line that defines @site again, or NULL. A descriptor's path meant something only to the
 * process that wrote it; the notes know the file.
 */
static const char *restoring_line(struct transaction *transaction, const struct listed_site *site)
{
	struct arena *arena = transaction->change->arena;
	const char *place = strchr(site->line, ' ') + 1;
	const struct event_site *noted;
	int fd;

	if (site->kind != UPROBE || !after_prefix(site->place, "/proc/self/"))
		return text_format(arena, "%s\n", site->line);
	if (!transaction->notes.events.count)
		notes_load(arena, notes_folder(), &transaction->notes);
	noted = notes_site(arena, &transaction->notes, site->group, site->name, site->place,
			   site->offset);
	if (!noted || !noted->file->reach || file_staleness(noted->file))
		return NULL;
	if (!map_get(&transaction->reopened, noted->file->reach)) {
		if (failed(open_regular(OUR_ROOT, noted->file->reach, &fd)))
			return NULL;
		arena_own_fd(arena, fd);
		*map_place(arena, &transaction->reopened, noted->file->reach) =
			(void *)text_format(arena, "/proc/self/fd/%d", fd);
	}
	return text_format(arena, "%.*s%s%s\n", (int)(place - site->line), site->line,
			   (const char *)map_get(&transaction->reopened, noted->file->reach),
			   place + strlen(site->place));
}

static err_t replace(struct transaction *transaction, struct step *step)
{
	struct change *change = transaction->change;
	const struct event *event = step->event;
	const char *filter = filter_on(change->arena, change->tracefs, event->group, event->name);

	vec_each(site, &change->listed)
		if (is_site_of(site, event))
			vec_push(change->arena, &step->old_lines,
				 restoring_line(transaction, site));
	errno = change_remove(change, old_site(change, event)->kind, event->group, event->name);
	if (errno == EBUSY)
		return fail(SDTPROBE_EBUSY, "cannot replace %s:%s: %s", event->group, event->name,
			    why_busy(change->arena, change->tracefs, event->group, event->name));
	if (errno)
		return fail_errno("cannot replace %s:%s", event->group, event->name);
	step->removed_old = true;
	if (filter)
		say(change->tracefs->context, SDTPROBE_WARNING, "%s:%s has lost its filter %s",
		    event->group, event->name, filter);
	return write_event(transaction, step);
}

static err_t run_steps(struct transaction *transaction)
{
	const struct context *context = transaction->change->tracefs->context;

	vec_each(step, &transaction->steps)
		if (step->event && step->state == SDTPROBE_PLANNED)
			TRY(write_event(transaction, step));
	for (size_t i = 0; i + 1 < transaction->steps.count; i++)
		if (transaction->steps.at[i].state == SDTPROBE_REPLACED)
			TRY(try_out(transaction, &transaction->steps.at[i]));
	for (size_t i = 0; i + 1 < transaction->steps.count; i++) {
		struct step *step = &transaction->steps.at[i];

		if (step->state == SDTPROBE_REPLACED && !step->is_skipped &&
		    !change_is_interrupted(transaction->change))
			TRY(replace(transaction, step));
	}
	if (change_is_interrupted(transaction->change))
		return fail(SDTPROBE_EINTERRUPTED, "interrupted; the kernel is as it was");
	if (!transaction->refused)
		return NULL;
	if (!vec_find(step, &transaction->steps,
		      step != vec_last(&transaction->steps) && !step->is_skipped))
		return fail(SDTPROBE_EKERNEL, "%s", transaction->first_refusal);
	say(context, SDTPROBE_WARNING, "left out %zu place%s (%s lists them); for one, %s",
	    transaction->refused, plural(transaction->refused),
	    option_name(context, "SDTPROBE_DETAIL"), transaction->first_refusal);
	return NULL;
}

/* Apart from its caller, whose variables gcc would otherwise fear that bailing out clobbers. */
static err_t run_steps_guarded(struct transaction *transaction)
{
	return guarded(run_steps(transaction));
}

static err_t restore_old(struct change *change, const struct step *step, err_t error)
{
	const char **line = step->old_lines.at;

	vec_each(site, &change->listed) {
		if (!is_site_of(site, step->event))
			continue;
		if (!*line || change_write(change, site->kind, *line))
			error = with_context(error, "the old '%s' could not be put back",
					     site->line);
		line++;
	}
	return error;
}

/* Never bails out. */
static err_t roll_back(struct transaction *transaction, err_t error)
{
	struct change *change = transaction->change;

	for (size_t i = transaction->steps.count; i--;) {
		const struct step *step = &transaction->steps.at[i];
		const struct event *event = step->event;
		int number = step->is_written ? change_remove(change, kind_of_event(event),
							      event->group, event->name)
					      : 0;

		report_progress(change->tracefs->context, "taking the events back",
				transaction->steps.count - i, transaction->steps.count);
		if (number && number != ENOENT)
			error = with_context(
				error, "%s:%s is left behind, since it cannot be removed (%s)",
				event->group, event->name, strerror(number));
		if (step->removed_old && !number)
			error = restore_old(change, step, error);
	}
	return error;
}

err_t check_supported(const struct abilities *abilities, const struct lowered_events *events)
{
	const struct lowered_event *refused = vec_find(
		each, events, !(each->event->is_kernel ? abilities->kprobes : abilities->uprobes));

	if (!refused)
		return NULL;
	return with_hint(fail(SDTPROBE_EKERNEL, "this kernel has no %s events",
			      probe_kind_name(kind_of_event(refused->event))),
			 "it must be built with CONFIG_%cPROBE_EVENTS",
			 refused->event->is_kernel ? 'K' : 'U');
}

err_t add_events(struct change *change, struct lowered_events *events)
{
	struct transaction transaction = { .change = change };
	err_t error;

	TRY(check_supported(&change->tracefs->abilities, events));
	vec_each(lowered, events)
		vec_push(change->arena, &transaction.steps,
			 (struct step){ .event = lowered->event, .state = lowered->state });
	vec_push(change->arena, &transaction.steps, (struct step){}); /* for trials */
	error = run_steps_guarded(&transaction);
	if (error)
		return roll_back(&transaction, error);
	vec_each(lowered, events) {
		const struct step *step = &transaction.steps.at[lowered - events->at];

		if (lowered->state == SDTPROBE_PLANNED)
			lowered->state = SDTPROBE_ADDED;
		vec_keep(site, &lowered->event->sites,
			 !step->is_skipped && !is_refused(&transaction, site));
	}
	return NULL;
}
