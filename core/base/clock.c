// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/clock.h"

#include <stdio.h>

#include "base/file.h"

int64_t time_namespace_offset_ns(struct arena *arena)
{
	SCRATCH(scratch, arena);
	const char *offsets = try_read_file(scratch, "/proc/self/timens_offsets");
	long long seconds, ns;

	/* That file is about our children's namespace, which we need not have entered. */
	if (!offsets || sscanf(offsets, "monotonic %lld %lld", &seconds, &ns) != 2 ||
	    !equal(read_link(scratch, "/proc/self/ns/time"),
		   read_link(scratch, "/proc/self/ns/time_for_children")))
		return 0;
	return seconds * (int64_t)NS_PER_S + ns;
}
