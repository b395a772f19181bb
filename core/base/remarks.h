/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The messages about one probe, without repeats. A function may have thousands of sites and a
 * wildcard thousands of functions, and the same thing often holds of them all.
 */
#pragma once

#include "base/context.h"
#include "base/map.h"
#include "base/vec.h"

struct remarks {
	const struct context *context;
	struct arena *arena;
	/* If it is set, only the first few remarks are said, and the rest are counted under it. */
	const char *wildcard;
	struct VEC(struct site_remark *) on_sites; /* not yet said */
	struct map said, said_of_sites;
	size_t note_count, warning_count;
};

/* Says it, unless it has been said already. */
void remarks_add(struct remarks *remarks, enum sdtprobe_level level, const char *format, ...)
	PRINTF_LIKE(3);
/* For what may hold at many sites of one function. Those with one @topic become one remark. */
void remarks_add_on_site(struct remarks *remarks, enum sdtprobe_level level, const char *topic,
			 const char *format, ...) PRINTF_LIKE(4);
/* Says those, once the function is done with. */
void remarks_flush_sites(struct remarks *remarks);
/* Says how many a wildcard has kept back. */
void remarks_count_unsaid(const struct remarks *remarks);
