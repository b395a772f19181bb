/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an engine delivers to report/: hits whose values are still bytes, with their shapes. */
#pragma once

#include "base/reader.h"
#include "model/shape.h"
#include "sdtprobe.h"

struct task;

/* The bytes that were captured for one value. None at all means that it could not be read. */
struct raw_value {
	struct bytes bytes;
	bool big_endian;
};

static inline uint64_t raw_number(struct raw_value value)
{
	struct reader reader = reader_of(value.bytes, value.big_endian);

	return read_number(&reader, MINIMUM(value.bytes.size, 8));
}

struct named_shape {
	const char *name;
	struct shape shape;
};

/* What all the hits of one event have in common. */
struct hit_type {
	const char *name; /* "group:event" */
	struct VEC(struct named_shape) values;
	/* Where calls are paired: which end this is, and the name of the event at their entry. */
	enum sdtprobe_edge edge;
	const char *entry_name;
};

/* It is lent, with all that it points to but its type, until the engine is next called. */
struct hit {
	const struct hit_type *type;
	uint64_t time_ns;
	const struct task *task;	/* who it happened in; see engine/tasks.h */
	const struct raw_value *values; /* one for each of its type's */
	uint64_t flow, frame;		/* as in struct sdtprobe_hit */
};
