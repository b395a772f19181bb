/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From one subject to its planned events: one, or the two ends of its calls. */
#pragma once

#include "resolve/spot.h"

/* Where the spans of a probe end. */
struct span_end {
	struct subject subject; /* all the spots, of however many functions or markers */
	struct target_set *targets;
};

/* Takes a subject as find_subjects() gave it to the spots that are to be probed, but for pairs. */
err_t settle_spots(struct resolver *resolver, struct subject *subject);
/* @span_end is NULL unless the probe is of spans. @is_inner is as in struct pair_rules. */
err_t plan_subject(struct resolver *resolver, struct subject *subject, struct span_end *span_end,
		   bool is_inner, struct plan *plan);
