// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/event_list.h"

#include "syntax/lexer.h"

/* A comma within a string does not count. */
static const char *end_of_condition(struct arena *arena, const char *text)
{
	struct lexer lexer = lexer_start_with_c_strings(arena, text);

	while (!lexer_is_done(&lexer) && !lexer_sees(&lexer, ","))
		lexer_take(&lexer);
	return lexer.next.start;
}

err_t parse_event_list(struct arena *arena, const char *text, struct event_choices *choices)
{
	*choices = (struct event_choices){};
	while (*(text += strspn(text, ", \t\n"))) {
		const char *item = text_slice(arena, text, strcspn(text, ",")),
			   *keyword = find_if(item);
		size_t length = keyword - item;
		struct event_choice choice = {};

		text += length;
		while (length && is_blank(item[length - 1]))
			length--;
		choice.filter = text_slice(arena, item, length);
		if (*keyword) {
			const char *start = text + strlen("if");

			text = end_of_condition(arena, start);
			TRY(parse_condition(arena, text_slice(arena, start, text - start),
					    &choice.condition));
		}
		vec_push(arena, choices, choice);
	}
	return NULL;
}
