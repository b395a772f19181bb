/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the hits of each event, and times calls by pairing entries with returns. */
#pragma once

#include "base/error.h"

struct tally;

struct tally *tally_new(struct arena *arena);
/* Adds a hit. Those of one thread must come in the order in which they happened. */
void tally_add(struct tally *tally, const struct sdtprobe_hit *hit);
/*
 * Reports the count of each event that had hits, and then the durations of each that is the entry
 * of a timed function, in the order of their names. Either callback may be NULL.
 */
void tally_report(struct tally *tally, sdtprobe_count_fn *each_count,
		  sdtprobe_latency_fn *each_latency, void *data);
