// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/event_list.h"

#include "syntax/filter.h"
#include "syntax/lexer.h"

/* A comma within a string does not count. */
static const char *end_of_choice(struct arena *arena, const char *text)
{
	struct lexer lexer = lexer_start_with_c_strings(arena, text);

	while (!lexer_is_done(&lexer) && !lexer_sees(&lexer, ","))
		lexer_take(&lexer);
	return lexer.next.start;
}

static err_t parse_asked(struct arena *arena, const char *text, struct probe_spec *asked)
{
	const char *keyword = find_if(text);
	struct strings words = split_values(arena, text_slice(arena, text, keyword - text));
	err_t error = parse_requests(arena, &words, asked);

	if (error && strchr(text, ':'))
		return with_hint(
			error,
			"values follow an event after a blank, and more events after a comma");
	TRY(error);
	return *keyword ? parse_condition(arena, keyword + strlen("if"), &asked->condition) : NULL;
}

err_t parse_event_list(struct arena *arena, const char *text, struct event_choices *choices)
{
	*choices = (struct event_choices){};
	while (*(text += strspn(text, ", \t\n"))) {
		const char *item = text_slice(arena, text, strcspn(text, ","));
		const char *head = text_slice(arena, item, find_if(item) - item);
		const char *rest = text + (end_of_filter(arena, head) - head);
		struct event_choice choice = { text_trim(text_slice(arena, text, rest - text)),
					       { .text = "", .point.text = "" } };

		text = end_of_choice(arena, rest);
		TRY(parse_asked(arena, text_slice(arena, rest, text - rest), &choice.asked));
		vec_push(arena, choices, choice);
	}
	return NULL;
}
