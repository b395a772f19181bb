/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code that captures a thread's stack for $backtrace, and the reading of what it logs. */
#pragma once

#include "engine/bpf/expressions.h"
#include "model/snapshot.h"

/* In a handler, for a SHAPE_BACKTRACE. */
void emit_backtrace(struct emitter *emitter, const struct shape *shape);

struct kernel_learner {
	struct stack_learner learner; /* first, so that its operations can find the rest */
	const struct shared_state *shared;
};

err_t make_stack_maps(struct arena *arena, struct shared_state *shared,
		      struct kernel_learner *learner);
/* NULL if the record has no stack. */
const struct captured_stack *decode_stack(struct arena *arena, const struct site_capture *capture,
					  const struct logged_reads *reads,
					  const struct kernel_learner *learner);
