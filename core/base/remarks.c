// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/remarks.h"

#include "base/text.h"

#define REMARKS_UNDER_WILDCARD 3

struct site_remark {
	enum sdtprobe_level level;
	const char *topic;
	struct strings texts;
};

void remarks_add(struct remarks *remarks, enum sdtprobe_level level, const char *format, ...)
{
	size_t *given = level == SDTPROBE_WARNING ? &remarks->warning_count : &remarks->note_count;
	TEXT(text, remarks->arena);
	va_list arguments;

	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	if (!set_add(remarks->arena, &remarks->said, text_string(&text)))
		return;
	if (remarks->wildcard && level != SDTPROBE_DETAIL && ++*given > REMARKS_UNDER_WILDCARD)
		level = SDTPROBE_DETAIL;
	say(remarks->context, level, "%s", text.at);
}

void remarks_add_on_site(struct remarks *remarks, enum sdtprobe_level level, const char *topic,
			 const char *format, ...)
{
	struct site_remark **known =
		vec_find(each, &remarks->on_sites, equal((*each)->topic, topic));
	struct arena *arena = remarks->arena;
	va_list arguments;
	TEXT(text, arena);

	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	if (!known) {
		vec_push(arena, &remarks->on_sites,
			 arena_make(arena, struct site_remark, .level = level, .topic = topic));
		known = vec_last(&remarks->on_sites);
	}
	if (set_add(arena, &remarks->said_of_sites, text_string(&text)))
		vec_push(arena, &(*known)->texts, text.at);
}

void remarks_flush_sites(struct remarks *remarks)
{
	vec_each(each, &remarks->on_sites) {
		const struct strings *texts = &(*each)->texts;

		if (texts->count == 1)
			remarks_add(remarks, (*each)->level, "%s", texts->at[0]);
		else if (texts->count)
			remarks_add(remarks, (*each)->level,
				    "%s (likewise in %zu more place%s, which %s lists)",
				    texts->at[0], texts->count - 1, plural(texts->count - 1),
				    option_name(remarks->context, "SDTPROBE_DETAIL"));
		for (size_t i = 1; i < texts->count; i++)
			say(remarks->context, SDTPROBE_DETAIL, "%s", texts->at[i]);
	}
	remarks->on_sites.count = 0;
}

static void count_unsaid(const struct remarks *remarks, enum sdtprobe_level level, const char *noun,
			 size_t given)
{
	if (given > REMARKS_UNDER_WILDCARD)
		say(remarks->context, level, "%zu more %s%s on '%s'; %s shows them",
		    given - REMARKS_UNDER_WILDCARD, noun, plural(given - REMARKS_UNDER_WILDCARD),
		    remarks->wildcard, option_name(remarks->context, "SDTPROBE_DETAIL"));
}

void remarks_count_unsaid(const struct remarks *remarks)
{
	count_unsaid(remarks, SDTPROBE_NOTE, "note", remarks->note_count);
	count_unsaid(remarks, SDTPROBE_WARNING, "warning", remarks->warning_count);
}
