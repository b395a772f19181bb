/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording as an engine: probes are bound to its events, and its records become their hits. */
#pragma once

#include "engine/replay/recording.h"

/* One use of a recorded event. */
struct replayed_event {
	struct record_layout layout;
	const struct recorded_event *event;
	const struct recorded_event *returns; /* if it starts calls, the event of their returns */
};

struct replayed_events VEC(struct replayed_event *);

/* Set the recording, and leave the rest zero. */
struct replay {
	struct recording *recording;
	struct replayed_events events;
	struct map by_id; /* struct replayed_events, once it has started */
	bool is_started, is_over;

	/* The record whose hits are being delivered: */
	struct record record;
	struct replayed_events uses;
	struct task task;
	const struct event_site *site; /* as its note has it, or NULL */
	uint64_t site_address;
	struct map doubted; /* the events whose notes have been said not to fit */
};

/* Adds the events for resolver->spec, all or none. */
err_t replay_add(struct replay *replay, struct resolver *resolver);

void replay_start(struct replay *replay);
enum trace_step replay_next(struct replay *replay, struct hit *hit);
/* The function around @address, for the last hit, and in *@start where it starts. May be NULL. */
const char *replay_function_at(const struct replay *replay, uint64_t address, uint64_t *start);
