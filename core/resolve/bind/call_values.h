/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Binding the values of a probe that pairs calls: some at their starts, the rest at their ends. */
#pragma once

#include "resolve/bind/scope.h"

/* A start, as it was when its values were bound. */
struct bound_start {
	struct spot spot;
	struct scope scope;
	struct values values;
};

struct call_spots {
	const struct spots *ends;
	struct target_set *end_targets;
	bool has_goroutines; /* all the spots of both ends know which is running */
	struct VEC(struct bound_start)
		starts; /* the caller collects these before it binds an end */
};

/* The register that identifies the goroutine there, or NO_REGISTER. */
int flow_register_at(struct arena *arena, struct spot *spot);

/* These are as bind_values(). */
err_t bind_call_start(struct resolver *resolver, const struct call_spots *call, struct spot *spot,
		      bool has_conventional_entry, struct site *site, struct bound_start *bound);
err_t bind_call_end(struct resolver *resolver, const struct call_spots *call, struct spot *spot,
		    struct site *site);
