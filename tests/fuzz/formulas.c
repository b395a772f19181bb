// SPDX-License-Identifier: LGPL-2.1-or-later
/* The formulas of a note, and the values that they make. The input is lines, a NUL and a record. */
#include "base/map.h"
#include "hits.h"
#include "notes/format.h"

/* A sound event comes first, so that the fuzzer's time goes to its formulas. */
static const char start[] = "sdtprobe-notes\t1\n"
			    "file\t/a\t/a\t\t\t0\t0\t0\t0\n"
			    "event\tg\te\tuprobe\tplain\t0\tf\t0\n"
			    "field\tat\tx64\thex\t64\t0\n"
			    "field\tdata\tx64[8]\thex\t64\t0\n"
			    "field\twitness\tstring\tstring\t0\t0\n"
			    "field\tcount\tu8\tunsigned\t8\t0\n"
			    "site\t0\tf\t0\t0\t0\t\n"
			    "fetch\t%di\nfetch\t+0(%di)\nfetch\t+0(%di)\nfetch\t%si\n";

/* With a true checksum, or nothing would get past it. */
static bool read_lines(struct arena *arena, const char *lines, struct events *events)
{
	const char *body = text_format(arena, "%s%s\n", start, lines);

	return note_read(
		arena,
		(char *)text_format(arena, "%send\t%016jx\n", body, (uintmax_t)stable_hash(body)),
		events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_ARENA(arena, arena_new());
	struct events events = {};

	/* If the format left that event behind, every input would pass unread. */
	if (!read_lines(arena, text_slice(arena, (const char *)data, size), &events) && !size)
		abort();
	vec_each(event, &events)
		show_hit(arena, *event, after_text(data, size));
	return 0;
}
