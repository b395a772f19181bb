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
	const struct event *event; /* for its formulas; NULL if it has none */
	struct fields fields;
	struct VEC(const struct tep_format_field *) formats; /* one for each of those */
	const struct tep_format_field *site;
	bool takes_comm_from_task; /* since the record does not have it */
};

struct record_decoder {
	struct arena *arena;
	struct map by_id;			      /* what each kernel event holds */
	struct VEC(struct record_layout) own_layouts; /* by the index that a shared event records */
	struct arena *last_hit;			      /* which holds its values */
	bool big_endian;
	bool shows_functions; /* some value is an address of code */
};

/* Learns the trace's own events, which @recorder has defined. */
err_t decoder_add_shared(struct record_decoder *decoder, struct recorder *recorder,
			 const struct sharing *sharing, const struct timed_names *names);
/* Learns an event that somebody else has made. @noted, which may be NULL, has its source types. */
struct record_layout *decoder_add_existing(struct record_decoder *decoder, const char *group,
					   const char *name, struct tep_event *format,
					   const struct event *noted);

/* Its hits' values, as resolve/bind/event_fields.h takes them. */
struct values values_of_layout(struct arena *arena, const struct record_layout *layout);

/* Fills in all but the time, for a record of @layout's. */
void decode_by_layout(struct record_decoder *decoder, const struct record_layout *layout,
		      const struct record *record, const struct task *task, struct hit *hit);
/* The same for any of the decoder's events. False for any other record. */
bool decode_record(struct record_decoder *decoder, const struct record *record, struct tasks *tasks,
		   struct hit *hit);
