/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code that keeps a table in the kernel, and the reading of it. */
#pragma once

#include "engine/bpf/expressions.h"

/* What ROUTINE_COUNT is to do. */
enum counting {
	COUNT_START = 1, /* and no hit */
	/* The record has the key, or all of it that a held-back start has not. */
	COUNT_MAY_SHOW = 2,
	COUNT_WITH_START = 4, /* that start goes before it */
	COUNT_UNSTAMPED = 8,  /* reading the clock is left for when the key is shown */
};

/* Reads the key, and the values for the sum and the histogram. */
void emit_row_inputs(struct emitter *emitter, bool is_call_end);
/* Goes to @too_late if the trace has had all the hits that it wants. */
void emit_taking_turn(const struct shared_state *shared, struct function *code,
		      struct label *too_late);
void emit_counting(struct emitter *emitter, unsigned int counting);

err_t make_table_maps(struct arena *arena, struct shared_state *shared, size_t max_keys,
		      bool has_samples);
/* Fills in all but counts->unmatched. */
err_t read_table_maps(struct arena *arena, const struct shared_state *shared,
		      struct engine_counts *counts);
