// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/source.h"

#include "engine/tracefs/existing_events.h"
#include "engine/tracefs/private_events.h"
#include "engine/tracefs/spelling.h"

static err_t check_abilities(const struct tracefs *tracefs, const struct tracefs_job *job)
{
	const struct abilities *can = &tracefs->abilities;

	if (job->audience->cgroup)
		return fail(SDTPROBE_EREFUSED, "only the BPF engine can keep to a cgroup, and %s",
			    job->events->count ? "this trace needs tracefs"
					       : "events that exist are recorded by tracefs");
	if (job->events->count && !(can->several_sites && can->constants))
		return with_hint(
			fail(SDTPROBE_EKERNEL,
			     "this kernel has no events with several sites and constant "
			     "arguments, which a trace needs"),
			"they came with Linux 5.4, and a trace of the whole system needs 5.7");
	if (!job->audience->processes.count && !can->excludes_pids)
		return with_hint(
			fail(SDTPROBE_EKERNEL,
			     "this kernel has no set_event_notrace_pid, which a trace of the "
			     "whole system needs to leave its own hits out"),
			"that came with Linux 5.7; a command can be traced without it, and "
			"a process with %s",
			option_name(tracefs->context, "sdtprobe_trace_opts.pid"));
	return NULL;
}

err_t tracefs_source_open(struct tracefs_source *source, const struct tracefs_job *job)
{
	struct arena *arena = source->decoder.arena = source->tracefs->context->arena;
	struct sharing sharing = share_events(arena, job->events);

	source->decoder.big_endian = HOST_IS_BIG_ENDIAN;
	TRY(check_abilities(source->tracefs, job));
	vec_each(shared, &sharing.shared)
		TRY(check_event(arena, shared->event));
	TRY(recorder_open(source->tracefs, &sharing.shared, job->buffer_kb, &source->recorder));
	report_progress(source->tracefs->context, SETTING_PROBES, 0, 0);
	TRY(decoder_add_shared(&source->decoder, source->recorder, &sharing, job->names));
	TRY(recorder_follow(source->recorder, job->audience));
	if (job->existing)
		TRY(enable_existing_events(source, job));
	return recorder_enable(source->recorder, NULL, NULL);
}

bool tracefs_source_peek(struct tracefs_source *source)
{
	source->has_next = source->has_next || recorder_next(source->recorder, &source->next);
	return source->has_next;
}

bool tracefs_source_take(struct tracefs_source *source, struct tasks *tasks, struct hit *hit)
{
	source->has_next = false;
	source->taken++;
	return decode_record(&source->decoder, &source->next, tasks, hit);
}

void tracefs_source_count(struct tracefs_source *source, struct sdtprobe_trace_totals *totals)
{
	uint64_t offered, missed;

	recorder_count(source->recorder, &offered, &missed);
	totals->lost_in_buffer += offered - MINIMUM(offered, source->taken);
	totals->lost_in_kernel += missed;
}
