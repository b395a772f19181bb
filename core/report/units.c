// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/units.h"

#include "base/clock.h"

/* The odd thresholds allow for rounding up. */
void text_add_duration(struct text *text, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	text_addf(text, "%.*f %s",
		  !unit || value >= 99.95 ? 0
		  : value >= 9.995	  ? 1
					  : 2,
		  value, units[unit]);
}

const char *format_duration(struct arena *arena, uint64_t ns)
{
	TEXT(text, arena);

	text_add_duration(&text, ns);
	return text_string(&text);
}

void text_add_seconds(struct text *text, uint64_t ns)
{
	text_add_decimal(text, ns / NS_PER_S);
	/* Adding 1000000 pads the microseconds to six digits. The point then overwrites the 1. */
	text_add_decimal(text, 1000000 + ns % NS_PER_S / 1000);
	text->at[text->count - 7] = '.';
}
