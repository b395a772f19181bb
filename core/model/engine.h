/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What resolve/ knows of the engine that it plans for. Only an engine knows its limits, so binding
 * asks it about each value: that is how $params leaves some out, and how -V can say why.
 */
#pragma once

#include "base/error.h"
#include "base/remarks.h"
#include "model/plan.h"

/* A question for an engine: can this value be captured? */
struct capture {
	const struct value *value;
	/* Where. NULL asks only whether the engine can work out an expression of that form. */
	const struct site *site;
	bool is_marker_operand; /* so that a refusal can speak of what the assembler wrote */
	struct remarks *remarks;
	/* Part of the answer: something to tell the user, if the value is kept. May stay NULL. */
	const char *caveat;
};

static inline const char *caveat_on_part(struct arena *arena, const char *value, const char *part,
					 const char *problem)
{
	return text_format(arena, "not all of '%s' can be shown; for its part '%s', %s", value,
			   part, problem);
}

/* What the kernel allows a field. Both engines keep to it, so that they show an array alike. */
#define LONGEST_ARRAY 64

struct engine {
	/* The error's message completes "cannot record x: ". */
	err_t (*check_capture)(const struct engine *engine, struct capture *capture);
	/*
	 * Takes the events of one function or marker, all or none, and turns them into the engine's
	 * own form. Adds the number of sites that they take to *site_count.
	 */
	err_t (*lower)(struct engine *engine, const struct plan *plan, struct remarks *remarks,
		       size_t *site_count);

	bool raises_semaphores;
	/* Why a program's strings should be captured only when they are asked for, or NULL. */
	const char *string_risk;
};
