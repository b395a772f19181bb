/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes of an engine's hits what the plan is for: hits, calls, trees or a table. It does whatever
 * the engine has left undone, so that all engines and a recording give the same answers.
 */
#pragma once

#include "model/condition.h"
#include "report/pairing.h"
#include "report/table.h"

/* It must stay where it is. */
struct answers {
	struct arena *arena;
	enum sdtprobe_purpose purpose;
	struct hit_printer printer;
	struct condition_judge judge;
	struct pairing pairing;
	struct map pairs; /* by the names of their starts' events, and by their hit types */
	struct map pairs_by_type;
	struct table table;
	struct tally *tally; /* for the durations of events that existed already; or NULL */
	struct sdtprobe_trace_totals totals;
	uint64_t latest_ns;

	uint64_t max_hits, deadline_ns; /* either may be 0 */
	uint64_t *turns, own_turns;	/* the hits so far, which the engine may be counting too */

	/* Where answers go. The caller sets these before each batch of hits. */
	sdtprobe_hit_fn *each_hit;
	sdtprobe_call_fn *each_call;
	void *data;
};

void answers_init(struct answers *answers, const struct context *context, struct kernel *kernel,
		  const struct sdtprobe_plan_opts *plan, const struct sdtprobe_trace_opts *opts);
void answers_take(struct answers *answers, struct hit *hit);
/* Reports the open calls of threads that have exited as unfinished; or with NULL, all of them. */
void answers_give_up(struct answers *answers, struct tasks *tasks, uint64_t time_ns);
bool answers_have_enough(const struct answers *answers);
/* Once there are no more hits: completes answers->totals, but for the losses. */
void answers_count_up(struct answers *answers, const struct engine_counts *counts);
