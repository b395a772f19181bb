// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/clock.h"

#include <stdio.h>
#include <strings.h>

#include "base/file.h"

uint64_t time_unit_ns(const char *name)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "ns", 1 },
		      { "us", 1000 },
		      { "\u00b5s", 1000 },
		      { "\u03bcs", 1000 },
		      { "ms", 1000000 },
		      { "s", NS_PER_S },
		      { "sec", NS_PER_S },
		      { "min", 60 * NS_PER_S },
		      { "h", 3600 * NS_PER_S },
		      { "d", 86400 * NS_PER_S } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(name, units[i].name))
			return units[i].ns;
	return 0;
}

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
