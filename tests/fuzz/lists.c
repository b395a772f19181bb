// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel's lists, and notes. */
#include "base/map.h"
#include "engine/tracefs/spelling.h"
#include "engine/tracefs/tracefs.h"
#include "fuzz.h"
#include "notes/format.h"
#include "program/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_ARENA(arena, arena_new());
	const char *text = text_slice(arena, (const char *)data, size);
	const char *body = text_format(arena, "sdtprobe-notes\t1\n%s", text);
	struct events events = {};
	struct kallsyms kallsyms;

	parse_listed_site(arena, text, &(struct listed_site){});
	kallsyms_parse(arena, text_copy(arena, text), &kallsyms);
	kallsyms_count(&kallsyms, NULL, "f");
	/* With a true checksum, or nothing would get past it. */
	note_read(arena,
		  (char *)text_format(arena, "%send\t%016jx\n", body, (uintmax_t)stable_hash(body)),
		  &events);
	vec_each(event, &events)
		if (!failed(check_event(arena, *event)) &&
		    strpbrk(spell_definition(arena, *event, (*event)->sites.at), "\n#"))
			abort();
	return 0;
}
