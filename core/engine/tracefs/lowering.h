/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tracefs engine as resolve/ sees it: it judges values, and lowers plans to trace events. */
#pragma once

#include "engine/tracefs/abilities.h"
#include "model/engine.h"
#include "model/event.h"

/* What a trace needs to know of a field, and a note does not keep. */
struct field_traits {
	bool is_widenable; /* at every site; see struct fetch */
};

/* An event on its way into the kernel. */
struct lowered_event {
	struct event *event;
	enum sdtprobe_state state;
	/*
	 * Where it came from. These three are NULL for one from the cache, and for a trace's own.
	 */
	const struct planned_event *planned;
	struct field_traits *traits; /* one for each field */
	const struct site *model; /* the first of its sites, all of which have their values alike */
	/* If the BPF engine is to record it: one for each site, in place of the fields. */
	struct site_capture *captures;
};

struct lowered_events VEC(struct lowered_event);

/* Whether it is at the entry of calls that are paired with their returns. */
static inline bool begins_pair(const struct lowered_event *lowered)
{
	return lowered->planned && lowered->planned->entry == lowered->planned;
}

/*
 * The order of two events at one instruction. A function that is only a return instruction is
 * entered before it returns, but a span from one hit to the next ends before the next starts.
 */
static inline bool must_run_first(const struct lowered_event *lowered)
{
	return lowered->planned && lowered->planned->entry &&
	       begins_pair(lowered) != lowered->planned->rules.is_span;
}

struct lowering {
	struct engine engine; /* first, so that its operations can find the rest */
	const struct context *context;
	const struct abilities *abilities;
	/* The events stay for other tools to record, as against those that only our trace reads. */
	bool keeps_events;
	/* If that engine could capture what this one refuses, the refusal ends with the text. */
	const struct engine *other_engine;
	const char *way_to_other_engine;
	struct lowered_events events; /* so far */
};

struct lowering lowering_start(const struct context *context, const struct abilities *abilities,
			       bool keeps_events);
/* After the last function of a probe: gives its events names that differ. */
void lowering_finish(struct lowering *lowering);

/* The events alone, as notes take them. */
struct events events_of(struct arena *arena, const struct lowered_events *lowered);
