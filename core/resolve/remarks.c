// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/remarks.h"

#define REMARKS_UNDER_WILDCARD 3

struct site_remark {
	enum sdtprobe_level level;
	const char *topic;
	struct strings texts;
};

void remark(struct resolver *resolver, enum sdtprobe_level level, const char *format, ...)
{
	size_t *given = level == SDTPROBE_WARNING ? &resolver->warnings : &resolver->notes;
	TEXT(text, resolver->arena);
	va_list arguments;

	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	if (!set_add(resolver->arena, &resolver->said, text_string(&text)))
		return;
	if (resolver->is_wildcard && level != SDTPROBE_DETAIL && ++*given > REMARKS_UNDER_WILDCARD)
		level = SDTPROBE_DETAIL;
	say(resolver->context, level, "%s", text.at);
}

void remark_on_site(struct resolver *resolver, enum sdtprobe_level level, const char *topic,
		    const char *format, ...)
{
	struct site_remark **known =
		vec_find(each, &resolver->site_remarks, equal((*each)->topic, topic));
	struct arena *arena = resolver->arena;
	va_list arguments;
	TEXT(text, arena);

	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	if (!known) {
		vec_push(arena, &resolver->site_remarks,
			 arena_make(arena, struct site_remark, .level = level, .topic = topic));
		known = vec_last(&resolver->site_remarks);
	}
	if (set_add(arena, &resolver->said_of_sites, text_string(&text)))
		vec_push(arena, &(*known)->texts, text.at);
}

void flush_site_remarks(struct resolver *resolver)
{
	vec_each(each, &resolver->site_remarks) {
		const struct strings *texts = &(*each)->texts;

		if (texts->count == 1)
			remark(resolver, (*each)->level, "%s", texts->at[0]);
		else if (texts->count)
			remark(resolver, (*each)->level,
			       "%s (likewise in %zu more place%s, which %s lists)", texts->at[0],
			       texts->count - 1, plural(texts->count - 1),
			       option_name(resolver->context, "SDTPROBE_DETAIL"));
		for (size_t i = 1; i < texts->count; i++)
			say(resolver->context, SDTPROBE_DETAIL, "%s", texts->at[i]);
	}
	resolver->site_remarks.count = 0;
}

static void count_unsaid(const struct resolver *resolver, enum sdtprobe_level level,
			 const char *noun, size_t given)
{
	if (given > REMARKS_UNDER_WILDCARD)
		say(resolver->context, level, "%zu more %s%s on '%s'; %s shows them",
		    given - REMARKS_UNDER_WILDCARD, noun, plural(given - REMARKS_UNDER_WILDCARD),
		    resolver->spec->point.text, option_name(resolver->context, "SDTPROBE_DETAIL"));
}

void count_unsaid_remarks(const struct resolver *resolver)
{
	count_unsaid(resolver, SDTPROBE_NOTE, "note", resolver->notes);
	count_unsaid(resolver, SDTPROBE_WARNING, "warning", resolver->warnings);
}

const char *unsafe_option(const struct resolver *resolver)
{
	const char *option = option_name(resolver->context, "sdtprobe_plan_opts.unsafe");

	return resolver->is_wildcard
		       ? text_format(resolver->arena, "%s, with a name in place of the wildcard,",
				     option)
		       : option;
}

err_t with_unsafe_hint(const struct resolver *resolver, err_t error, const char *effect)
{
	return with_hint(error, "%s %s", unsafe_option(resolver), effect);
}
