// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A uprobe that is for some processes goes by a trace event, since only perf's events are inherited
 * by children. One for all processes goes by a link where the kernel has those, which needs no
 * tracefs and leaves nothing behind. A kernel's wildcard goes by a link too, which patches all its
 * functions at once. The rest are events.
 */
#include "engine/bpf/attachments.h"

#include <errno.h>

#include "engine/bpf/links.h"
#include "engine/tracefs/layouts.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/spelling.h"

/* Whether uprobes are set only in the audience's processes. */
static bool spares_others(const struct attachments *attachments)
{
	const struct audience *audience = attachments->audience;

	return audience->processes.count && attachments->can->events &&
	       (!attachments->can->why_others_pay || !audience->with_children);
}

static err_t load(struct attachments *attachments, struct bundle *bundle)
{
	return load_bundle(
		&(struct program_writer){ attachments->context, attachments->attached,
					  attachments->generators[model_site(bundle)->is_kernel],
					  attachments->audience, attachments->family },
		bundle);
}

static err_t cannot_enable(void)
{
	return explain_enabling(errno == EINTR ? 0 : errno, NULL)
		       ?: fail_errno("cannot set the probes");
}

/* Sets bundle->link, which is negative if the kernel refuses. */
static void link_bundle(struct attachments *attachments, struct bundle *bundle)
{
	SCRATCH(scratch, attachments->context->arena);
	size_t count = bundle->stops.count;
	uint64_t *places = arena_alloc(scratch, 3 * count, sizeof(*places));
	uint64_t *semaphores = places + count, *cookies = semaphores + count;
	const struct site *model = model_site(bundle);

	for (size_t i = 0; i < count; i++) {
		const struct stop *stop = bundle->stops.at[i];

		places[i] = model->is_kernel ? stop->address : stop->site->offset.bytes;
		semaphores[i] = stop->site->semaphore.bytes;
		cookies[i] = stop_cookie(bundle, stop);
	}
	bundle->link = model->is_kernel
			       ? link_kprobes(bundle->program, places, cookies, count,
					      model->is_return_probe)
			       : link_uprobes(bundle->program,
					      &(struct uprobe_batch){
						      model->file->kernel_path, places, semaphores,
						      cookies, count, model->is_return_probe });
	if (bundle->link >= 0)
		hold_link(&attachments->holders, bundle->link);
}

/* The stops of a kprobe link that is refused, as on a kernel without them, are left for events. */
static err_t attach_links(struct attachments *attachments, const struct bundles *links,
			  struct bundles *events)
{
	struct arena *arena = attachments->context->arena;

	vec_each(each, links) {
		struct bundle *bundle = *each;

		TRY(load(attachments, bundle));
		link_bundle(attachments, bundle);
		if (bundle->link < 0 && !model_site(bundle)->is_kernel)
			return cannot_enable();
		if (bundle->link >= 0) {
			vec_push(arena, &attachments->bundles, bundle);
			continue;
		}
		say(attachments->context, SDTPROBE_DETAIL,
		    "setting %zu kprobes one by one, since the kernel refuses a batch: %s",
		    bundle->stops.count, strerror(errno));
		vec_each(stop, &bundle->stops)
			bundle_stop(arena, events, *stop, ROUTE_EVENT);
	}
	return NULL;
}

static struct event *event_for(const struct attachments *attachments, const struct bundle *bundle,
			       size_t index)
{
	struct arena *arena = attachments->context->arena;
	const struct site *model = model_site(bundle);
	struct event *event = arena_make(
		arena, struct event, .group = "sdtprobe", .name = text_format(arena, "e%zu", index),
		.is_kernel = model->is_kernel, .is_return = model->is_return_probe);

	if (event->is_kernel && event->is_return)
		event->maxactive = bundle->stops.at[0]->maxactive ?: attachments->maxactive;
	vec_each(stop, &bundle->stops) {
		vec_push(arena, &event->sites, bare_event_site(arena, (*stop)->site));
		vec_last(&event->sites)->when_refused =
			(*stop)->when_refused ? SKIP_THE_SITE : FAIL_THE_ADD;
	}
	return event;
}

static err_t define_events(struct attachments *attachments, const struct bundles *bundles)
{
	SCRATCH(scratch, attachments->context->arena);
	struct lowered_events events = {};
	SCOPED_CHANGE(change);
	int claim;

	vec_each(bundle, bundles) {
		vec_push(scratch, &events,
			 (struct lowered_event){
				 .event = event_for(attachments, *bundle, events.count) });
		TRY(check_event(scratch, vec_last(&events)->event));
	}
	TRY(change_begin(scratch, attachments->tracefs, &change));
	private_events_begin(&change, &attachments->own);
	attachments->claimed = arena_child(attachments->context->arena);
	TRY(private_events_define(&change, &attachments->own, &events));
	claim = claim_group(scratch, attachments->tracefs, attachments->own.group);
	if (claim < 0)
		return fail_errno("cannot open the events of %s", attachments->own.group);
	arena_own_fd(attachments->claimed, claim);
	return NULL;
}

static err_t read_id(const struct attachments *attachments, const struct event *event,
		     unsigned int *id)
{
	SCRATCH(scratch, attachments->context->arena);
	TEXT(text, scratch);

	TRY(read_file(scratch,
		      text_format(scratch, "%s/events/%s/%s/id", attachments->tracefs->path,
				  event->group, event->name),
		      &text));
	*id = strtoul(text.at, NULL, 10);
	return NULL;
}

/*
 * The perf event that holds the program is not inherited: when a copy ends, it would take the
 * program with it. It serves every task that has the probes, even after its own has ended.
 */
static int open_holder(const struct attachments *attachments, unsigned int id, bool is_narrow)
{
	SCRATCH(scratch, attachments->context->arena);
	struct strings threads;
	int fd = -1;

	if (!is_narrow)
		return open_perf_event(id, EVERY_TASK, FOLLOW_NONE);
	threads = audience_threads(scratch, attachments->audience);
	errno = ESRCH;
	for (size_t i = 0; i < threads.count && fd < 0 && errno == ESRCH; i++)
		fd = open_perf_event(id, (pid_t)strtol(threads.at[i], NULL, 10), FOLLOW_NONE);
	return fd;
}

/* @narrow gets the ids of those that are yet to be set in the audience's threads. */
static err_t attach_events(struct attachments *attachments, const struct bundles *bundles,
			   struct event_ids *narrow)
{
	/* The end of a span may be in the kernel, though its start has chosen the engine. */
	if (!attachments->can->events)
		return fail(SDTPROBE_EPERMISSION,
			    "a probe in the kernel needs a writable tracefs, and perf events");
	vec_each(bundle, bundles)
		TRY(load(attachments, *bundle));
	TRY(define_events(attachments, bundles));
	for (size_t i = 0; i < bundles->count; i++) {
		const struct event *event = attachments->own.events.at[i];
		bool is_narrow = !event->is_kernel && spares_others(attachments);
		unsigned int id;
		int holder;

		if (!event->sites.count)
			continue;
		report_progress(attachments->context, SETTING_PROBES, i, bundles->count);
		TRY(read_id(attachments, event, &id));
		holder = open_holder(attachments, id, is_narrow);
		/* If the processes have just ended, the trace ends too, without a hit. */
		if (holder < 0 && errno == ESRCH)
			continue;
		if (holder < 0)
			return cannot_enable();
		hold_perf_event(&attachments->holders, holder);
		if (!put_program_on_event(holder, bundles->at[i]->program))
			return fail_errno("cannot attach a BPF program to the probes");
		vec_push(attachments->context->arena, &attachments->bundles, bundles->at[i]);
		if (is_narrow)
			vec_push(attachments->attached, narrow, id);
	}
	return NULL;
}

static void mention_others(const struct attachments *attachments)
{
	const struct context *context = attachments->context;

	if (attachments->audience->cgroup && !attachments->family)
		say(context, SDTPROBE_NOTE,
		    "other processes that run this code pay for the probes too, since any may join "
		    "the cgroup");
	else if (attachments->family && attachments->can->events)
		say(context, SDTPROBE_NOTE,
		    "other processes that run this code pay for the probes too; to spare them and "
		    "still follow children, %s, but %s traces just the process",
		    attachments->can->why_others_pay,
		    option_name(context, "sdtprobe_trace_opts.no_inherit"));
	else if (attachments->family)
		say(context, SDTPROBE_NOTE,
		    "other processes that run this code pay for the probes too; to spare them, %s",
		    attachments->can->why_others_pay);
}

err_t attachments_open(struct attachments *attachments, const struct stops *stops)
{
	struct arena *arena = attachments->context->arena;
	bool links_uprobes = attachments->can->uprobe_links && !spares_others(attachments);
	struct bundles links = {}, events = {};
	struct event_ids narrow = {};

	attachments->attached = arena_child(arena);
	attachments->holders.arena = arena;
	if (attachments->audience->processes.count)
		TRY(family_new(attachments->attached, attachments->context,
			       attachments->generators[0], attachments->audience,
			       &attachments->holders, &attachments->family));
	vec_each(stop, stops) {
		bool is_linked =
			(*stop)->site->is_kernel ? suits_kprobe_link(*stop) : links_uprobes;

		choose_kernel_path((*stop)->site->file);
		bundle_stop(arena, is_linked ? &links : &events, *stop,
			    is_linked ? ROUTE_LINK : ROUTE_EVENT);
	}
	TRY(attach_links(attachments, &links, &events));
	if (events.count)
		TRY(attach_events(attachments, &events, &narrow));
	if (attachments->family)
		TRY(family_gather(attachments->family, attachments->can, &narrow));
	if (!spares_others(attachments) && vec_find(stop, stops, !(*stop)->site->is_kernel))
		mention_others(attachments);
	return NULL;
}

uint64_t attachments_missed(const struct attachments *attachments)
{
	uint64_t missed = 0;
	bool has_kprobe_events = false;

	vec_each(each, &attachments->bundles) {
		const struct bundle *bundle = *each;

		if (!model_site(bundle)->is_kernel)
			continue;
		missed += missed_by_program(bundle->program);
		missed += bundle->route == ROUTE_LINK ? missed_by_kprobe_link(bundle->link) : 0;
		has_kprobe_events |= bundle->route == ROUTE_EVENT;
	}
	return missed +
	       (has_kprobe_events ? private_events_missed(&attachments->own, &(struct map){}) : 0);
}

void attachments_detach(struct attachments *attachments)
{
	holders_close(&attachments->holders);
	arena_free(attachments->attached);
	attachments->attached = NULL;
	attachments->family = NULL;
	attachments->bundles.count = 0;
}

/* As for a tracefs instance, the lock only keeps others from clearing up at the same time. */
err_t attachments_close(struct attachments *attachments)
{
	struct lock lock = NO_LOCK;
	int number;

	attachments_detach(attachments);
	if (!attachments->claimed)
		return NULL;
	lock_take_if_free(attachments->tracefs, &lock);
	arena_free(attachments->claimed);
	attachments->claimed = NULL;
	number = private_events_remove(&attachments->own);
	attachments->own.events.count = 0;
	lock_release(&lock);
	return number ? private_events_left(&attachments->own, number) : NULL;
}
