/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside tracefs/: from the records in a trace's buffers to hits. */
#pragma once

#include "engine/tasks.h"
#include "engine/tracefs/recorder.h"
#include "engine/tracefs/shared_events.h"
#include "engine/tracefs/timed_names.h"
#include "model/assemble.h"
#include "model/hit.h"

/* Where the values of one hit type are in its records. */
struct record_layout {
	struct hit_type type;
	const struct lowered_event *lowered; /* NULL for an event that existed already */
	const struct event *event;	     /* for its formulas; NULL if it has none */
	struct fields fields;
	struct VEC(const struct tep_format_field *) formats; /* one for each of those */
	const struct tep_format_field *site;
	const struct tep_format_field *frame, *flow; /* or NULL */
};

struct record_decoder {
	struct arena *arena;
	struct map by_id;			      /* what each kernel event holds */
	struct VEC(struct record_layout) own_layouts; /* by the index that a shared event records */
	struct arena *last_hit;			      /* which holds its values */
	bool shows_functions;			      /* some value is an address of code */
};

/* Learns the trace's own events, which @recorder has defined. */
err_t decoder_add_shared(struct record_decoder *decoder, struct recorder *recorder,
			 const struct sharing *sharing, const struct timed_names *names);
/* Learns an event that somebody else has made. @noted, which may be NULL, has its source types. */
struct record_layout *decoder_add_existing(struct record_decoder *decoder, const char *group,
					   const char *name, struct tep_event *format,
					   const struct event *noted);

/* Fills in all but the time. False for any other record. */
bool decode_record(struct record_decoder *decoder, const struct record *record, struct tasks *tasks,
		   struct hit *hit);
