/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times in nanoseconds, by this process's monotonic clock and by the kernel's. */
#pragma once

#include <time.h>

#include "base/arena.h"

#define NS_PER_S UINT64_C(1000000000)

/* How long the unit of time @name is, such as "ms" or "min". 0 if there is no such unit. */
uint64_t time_unit_ns(const char *name);

static inline uint64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* What CLOCK_MONOTONIC read @ns ago, or 0 if it has not run that long. */
static inline uint64_t monotonic_ns_ago(uint64_t ns)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return nanoseconds(now) - MINIMUM(nanoseconds(now), ns);
}

/*
 * How far our CLOCK_MONOTONIC is ahead of the kernel's own, which stamps the records of ftrace and
 * perf. It is 0 outside a time namespace.
 */
int64_t time_namespace_offset_ns(struct arena *arena);

/* The same by the kernel's own clock. @offset_ns is from time_namespace_offset_ns(). */
static inline uint64_t kernel_ns_ago(int64_t offset_ns, uint64_t ns)
{
	uint64_t now_ns = monotonic_ns_ago(0) - offset_ns;

	return now_ns - MINIMUM(now_ns, ns);
}
