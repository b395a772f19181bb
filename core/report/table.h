/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The rows of counts or durations: those that are counted here, and those that the engine counts.
 */
#pragma once

#include "report/distribution.h"
#include "report/hits.h"
#include "report/tally.h"

struct row {
	const char *event, *name;
	const char *identity; /* the event and the keys, as one string */
	struct shown_values keys;
	struct counters counters;
	struct distribution samples;
	uint64_t unmatched_ends;
	size_t index; /* among the table's rows */
};

/* Set the first part, and leave the rest zero. */
struct table {
	struct arena *arena;
	struct hit_printer *printer;
	bool has_durations;
	size_t max_keys;
	struct sdtprobe_table heading; /* what is summed, and what has a histogram */

	struct VEC(struct row *) rows;
	struct map by_identity, by_engine_row;
	uint64_t unkeyed, unsummed;
};

/* The row for a hit or a call of that type, which may be new. NULL if the table is full. */
struct row *table_row(struct table *table, const struct hit_type *type,
		      const struct shown_values *keys);
/* For a hit that only shows the key of one of the engine's rows. */
void table_learn_key(struct table *table, const struct hit *hit, const struct shown_values *keys);
/* Counts a hit, or the end of a call that took so long. @row may be NULL. */
void table_count(struct table *table, struct row *row, const struct hit *hit, uint64_t duration_ns);
void table_count_unmatched(struct table *table, const struct hit_type *type);

/*
 * Adds up both kinds of rows, and those of @tally, which may be NULL. Unless @is_final, the keys of
 * some of the engine's rows may be yet to come.
 */
struct sdtprobe_table *table_snapshot(struct arena *arena, struct table *table,
				      const struct engine_counts *counts, struct tally *tally,
				      bool is_final);
/* How many hits a snapshot would hold, where a call is two. This names no backtrace. */
void table_add_totals(const struct table *table, const struct engine_counts *counts,
		      struct sdtprobe_trace_totals *totals);
