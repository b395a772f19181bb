/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events of a recording that another tool has made, with what the notes say of them. */
#pragma once

#include "engine/tracefs/asked_fields.h"

struct recorded_event {
	struct tep_event *format;
	const struct event *noted; /* or NULL */
	const struct record_layout *layout;
	struct event_fields fields;
};

struct recorded_events VEC(struct recorded_event *);

struct recording {
	const struct context *context;
	struct sdtprobe_recording_opts opts;
	struct record_decoder decoder;
	struct recorded_events events;
};

struct recording *recording_open(const struct context *context,
				 const struct sdtprobe_recording_opts *opts);

/* A probe's text, whose place may also be GROUP:EVENT. */
err_t parse_recorded_probe(struct arena *arena, const char *text, struct probe_spec *spec);
/* The events that a place names. With @of_calls, "f%return" means f, as it does in a live trace. */
err_t recording_find(const struct recording *recording, const struct point *point, bool of_calls,
		     struct recorded_events *found);
/* The event at which the calls that start at @start return, or NULL. */
struct recorded_event *recording_return_of(const struct recording *recording,
					   const struct recorded_event *start);
