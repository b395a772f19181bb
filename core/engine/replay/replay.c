// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/replay/replay.h"

#include <stdio.h>

#include "engine/tracefs/record_format.h"

void replay_start(struct replay *replay)
{
	struct arena *arena = replay->recording->context->arena;

	replay->is_started = true;
	vec_each(each, &replay->events) {
		void **uses = map_place_number(arena, &replay->by_id, (*each)->event->format->id);

		*uses = *uses ?: arena_alloc(arena, 1, sizeof(struct replayed_events));
		vec_push(arena, (struct replayed_events *)*uses, *each);
	}
}

static uint64_t common_field(const struct replay *replay, struct tep_event *format,
			     const char *name)
{
	return raw_number_of(tep_find_common_field(format, name),
			     (struct bytes){ replay->record.data, replay->record.size },
			     replay->recording->decoder.big_endian);
}

/* ftrace keeps no process ids, and only the latest name of each thread. */
static bool take_record(struct replay *replay)
{
	const struct sdtprobe_recording_opts *opts = &replay->recording->opts;
	const struct tep_record *record = opts->next_record(opts->data);
	const struct replayed_events *uses;
	struct reader type;

	if (!record)
		return false;
	replay->record =
		(struct record){ record->ts, record->data, MAXIMUM(record->size, 0), record->cpu };
	type = reader_of((struct bytes){ replay->record.data, replay->record.size },
			 replay->recording->decoder.big_endian);
	uses = map_get_number(&replay->by_id, read_number(&type, 2));
	if (!uses)
		return true;
	replay->uses = *uses;
	replay->task.pid = replay->task.tid =
		(pid_t)common_field(replay, uses->at[0]->event->format, "common_pid");
	snprintf(replay->task.comm, sizeof(replay->task.comm), "%s",
		 tep_data_comm_from_pid(opts->formats, replay->task.tid));
	return true;
}

/* A noted point is "function", "function+12" or "function%return". */
static bool is_in_same_function(const struct event_site *a, const struct event_site *b)
{
	size_t length = strcspn(a->point, "+%");

	return length == strcspn(b->point, "+%") && !strncmp(a->point, b->point, length);
}

/* False for the entry of an inlined copy, which has no return, and so starts no call. */
static bool find_site(struct replay *replay, const struct replayed_event *use, uint64_t address)
{
	const struct event *noted = use->event->noted,
			   *returns = use->returns ? use->returns->noted : NULL;
	const struct context *context = replay->recording->context;

	replay->site = NULL;
	replay->site_address = address;
	if (!noted || noted->is_kernel)
		return true;
	replay->site = vec_find(site, &noted->sites, may_be_site(site, address));
	if (!replay->site && set_add_number(context->arena, &replay->doubted, (uintptr_t)noted))
		say(context, SDTPROBE_WARNING,
		    "the note on %s seems to be for another build, so its values may be wrong; put "
		    "the right one beside the recording",
		    use->event->layout->type.name);
	return !replay->site || !returns ||
	       vec_find(site, &noted->sites,
			may_be_site(site, address) &&
				vec_find(end, &returns->sites, is_in_same_function(site, end)));
}

enum trace_step replay_next(struct replay *replay, struct hit *hit)
{
	const struct replayed_event *use;

	if (!replay->uses.count)
		replay->is_over = replay->is_over || !take_record(replay);
	if (!replay->uses.count)
		return replay->is_over ? NOTHING_READY : PASSED_OVER;
	use = *replay->uses.at++;
	replay->uses.count--;
	decode_by_layout(&replay->recording->decoder, &use->layout, &replay->record, &replay->task,
			 hit);
	hit->time_ns = replay->record.time_ns;
	if (!hit->type->rules.is_span)
		hit->entry_address = hit->recorded.site_address;
	return find_site(replay, use, hit->recorded.site_address) ? FOUND_HIT : PASSED_OVER;
}

/*
 * A hit's own address shows where its file was loaded. The kernel's symbols are in the recording.
 */
const char *replay_function_at(const struct replay *replay, uint64_t address, uint64_t *start)
{
	struct tep_handle *formats = replay->recording->opts.formats;
	const struct event_site *site = replay->site;
	const struct named_range *function;

	if (!site) {
		*start = tep_find_function_address(formats, address);
		return *start ? tep_find_function(formats, address) : NULL;
	}
	function = noted_function_at(site->file, address - (replay->site_address - site->address));
	if (!function)
		return NULL;
	*start = function->address + (replay->site_address - site->address);
	return function->name;
}
