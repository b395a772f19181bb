// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/lowering.h"

#include "engine/tracefs/formulas.h"
#include "engine/tracefs/layouts.h"
#include "engine/tracefs/leaves.h"
#include "model/names.h"
#include "notes/store.h"

static const char *caveat_on(const struct lowering *lowering, const struct value *value,
			     const struct fetch *fetch)
{
	const struct display *display = &value->display;

	/*
	 * Fewer bits than its type has are a number that the compiler has masked, and never
	 * negative.
	 */
	if (!lowering->keeps_events || fetch->storage.kind != STORE_BITFIELD ||
	    fetch->storage.bit_width < display->bits ||
	    (display->kind != SHOW_SIGNED && !display->is_signed))
		return NULL;
	return text_format(
		lowering->context->arena,
		"'%s' is signed, but the kernel records its %u bits as unsigned; a trace "
		"and the plugin show the sign",
		value->name, display->bits);
}

static err_t check_shape(const struct lowering *lowering, const struct shape *shape,
			 struct capture *capture)
{
	SCRATCH(scratch, lowering->context->arena);
	struct gatherer gatherer = { .arena = scratch,
				     .abilities = lowering->abilities,
				     .site = capture->site,
				     .limit = 1,
				     .is_compact = true };

	TRY(gather_leaves(&gatherer, capture->value->name, shape, &(struct shape){}));
	if (gatherer.problem)
		capture->caveat = caveat_on_part(lowering->context->arena, capture->value->name,
						 gatherer.problem_part, gatherer.problem);
	return NULL;
}

static bool names_the_task(const struct value *value)
{
	struct values one = { .at = (struct value *)value, .count = 1 };

	return values_contain(&one, EXPR_PID) || values_contain(&one, EXPR_TID);
}

static err_t check_recordable(const struct lowering *lowering, struct capture *capture)
{
	const struct context *context = lowering->context;
	const struct value *value = capture->value;
	struct lowered_value lowered;
	const struct fetch *fetch = &lowered.fetch;
	err_t error;

	if (!capture->site)
		return check_fetchable(lowering->abilities, context, capture);
	if (is_backtrace(value))
		return fail(SDTPROBE_EREFUSED,
			    "a trace event has no room for a copy of the stack to unwind");
	if (lowering->keeps_events && names_the_task(value))
		return fail(SDTPROBE_EREFUSED,
			    "an event has no field for that, though each record has common_pid");
	error = lower_either_way(lowering, capture->site, value, &lowered);
	if (fetch->uses_file_offset)
		remarks_add(capture->remarks, SDTPROBE_WARNING,
			    "'%s' is read with @+OFFSET, which some kernels get wrong (Debian's "
			    "6.1.176 does, 6.1.195 does not)",
			    value->name);
	TRY(error);
	if (context->opts.offline && fetch->nesting > NEWER_FETCH_LIMITS.nesting)
		remarks_add(
			capture->remarks, SDTPROBE_NOTE,
			"'%s' takes more than %u dereferences, which Linux 7.3 and later refuse",
			value->name, NEWER_FETCH_LIMITS.nesting);
	capture->caveat = caveat_on(lowering, value, fetch);
	return lowered.shape ? check_shape(lowering, lowered.shape, capture) : NULL;
}

static err_t check_capture(const struct engine *engine, struct capture *capture)
{
	const struct lowering *lowering = (const struct lowering *)engine;
	const struct engine *other = lowering->other_engine;
	err_t error = check_recordable(lowering, capture);

	if (!error || !other || sdtprobe_error_code(error) != SDTPROBE_EREFUSED ||
	    failed(other->check_capture(other, &(struct capture){ .value = capture->value })))
		return error;
	return fail(SDTPROBE_EREFUSED, "%s; %s", error_text(lowering->context->arena, error),
		    lowering->way_to_other_engine);
}

static err_t lower(struct engine *engine, const struct plan *plan, struct remarks *remarks,
		   size_t *site_count)
{
	struct lowering *lowering = (struct lowering *)engine;
	struct lowered_events made = {};

	vec_each(planned, plan)
		TRY(lower_event(lowering, *planned, remarks, &made));
	vec_each(lowered, &made) {
		*site_count += lowered->event->sites.count;
		vec_push(lowering->context->arena, &lowering->events, *lowered);
	}
	return NULL;
}

struct lowering lowering_start(const struct context *context, const struct abilities *abilities,
			       bool keeps_events)
{
	static const char risk[] =
		"a long string makes the kernel warn, and panic_on_warn or warn_limit is set";

	return (struct lowering){ .engine = { .check_capture = check_capture,
					      .lower = lower,
					      .raises_semaphores = abilities->semaphores,
					      .string_risk =
						      abilities->panics_on_warning ? risk : NULL },
				  .context = context,
				  .abilities = abilities,
				  .keeps_events = keeps_events };
}

/* Cleaning can give two functions one name; and a name given to a wildcard is for all of them. */
void lowering_finish(struct lowering *lowering)
{
	struct arena *arena = lowering->context->arena;
	struct map taken = {};

	/* A trace's events never reach the kernel under these names. */
	if (!lowering->keeps_events)
		return;
	vec_each(lowered, &lowering->events) {
		struct event *event = lowered->event;
		const char *base = event->name;

		for (unsigned int n = 1;
		     !set_add(arena, &taken, event_key(arena, event->group, event->name)); n++)
			event->name = clean_name(arena, base, text_format(arena, "_%u", n),
						 LONGEST_EVENT_NAME);
	}
}

struct events events_of(struct arena *arena, const struct lowered_events *lowered)
{
	struct events events = {};

	vec_each(each, lowered)
		vec_push(arena, &events, each->event);
	return events;
}
