/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the records in the ring to hits. */
#pragma once

#include "engine/bpf/handlers.h"
#include "engine/bpf/stacks.h"
#include "engine/tasks.h"
#include "model/hit.h"

struct decoded_site {
	const struct site_capture *capture;
	struct hit_type type;
};

struct ring_decoder {
	struct arena *last_hit;		       /* which holds its values */
	struct VEC(struct decoded_site) sites; /* by their numbers */
	struct fields words;		       /* MOST_WORDS of them, all alike */
	struct kernel_learner learner;
};

struct ring_decoder ring_decoder_new(struct arena *arena);
/* Fills in all but the time. False if the record is damaged. */
bool decode_ring_record(struct ring_decoder *decoder, struct bytes record, struct tasks *tasks,
			struct hit *hit);
