/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts hits, and pairs entries with returns. */
#pragma once

#include "base/error.h"

struct tally;

struct tally *tally_new(struct arena *arena);
void tally_add(struct tally *tally, const struct sdtprobe_hit *hit);
void tally_report(struct tally *tally, sdtprobe_count_fn *each_count,
		  sdtprobe_latency_fn *each_latency, void *data);
