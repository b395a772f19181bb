/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside tracefs/: rewrites a site's expressions in terms of a record, for its formula. */
#pragma once

#include "model/formula.h"
#include "model/plan.h"

struct recorded_word {
	const struct expr *leaf;
	size_t field;
};

struct localiser {
	struct arena *arena;
	const struct site *site;
	struct VEC(struct recorded_word) words;
	struct strings symbols; /* each has made-up addresses of its own */
};

/* Says that @field holds the register or the like that is @leaf. */
void localiser_add_word(struct localiser *localiser, const struct expr *leaf, size_t field);
/* For an address that is only read from, so that a global's may be made up. */
const struct expr *localise_address(struct localiser *localiser, const struct expr *address);
void localise_shape(struct localiser *localiser, struct shape *shape);
