/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A bundle is the stops that one program serves, and that are attached and taken off together.
 * Taking anything off waits for the kernel's grace periods, so a trace has as few as it can.
 */
#pragma once

#include "engine/bpf/handlers.h"

enum route {
	/* A private trace event with many sites. Only this way can a uprobe follow a family. */
	ROUTE_EVENT,
	/* A uprobe_multi or kprobe_multi link, which gives each stop a cookie. */
	ROUTE_LINK,
};

struct bundle {
	enum route route;
	struct stops stops;
	struct functions handlers;
	struct functions functions; /* those, and all that they call */
	size_t instructions;	    /* in the functions */
	struct map keys;	    /* the stops, by stop_keys() */
	int program, link;
};

struct bundles VEC(struct bundle *);

/* Groups the sites of @events, and numbers them: @sites gets each capture at its number. */
struct stops stops_of(struct arena *arena, struct kernel *kernel,
		      const struct lowered_events *events, struct captures *sites);
/* Whether a kprobe_multi link would give the stop's sites all that they need. */
bool suits_kprobe_link(const struct stop *stop);
/* Puts the stop, which has its handler, into a bundle of that route. */
void bundle_stop(struct arena *arena, struct bundles *bundles, struct stop *stop, enum route route);

/* What the program of an event finds the stop by: a file offset, or one or two kernel addresses. */
size_t stop_keys(const struct stop *stop, uint64_t keys[2]);
/* What it finds: the handler's index above the number of the first site. */
uint64_t stop_cookie(const struct bundle *bundle, const struct stop *stop);

static inline const struct site *model_site(const struct bundle *bundle)
{
	return bundle->stops.at[0]->site;
}
