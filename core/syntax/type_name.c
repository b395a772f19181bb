// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/type_name.h"

#include "syntax/lexer.h"

#define MOST_POINTERS 8

bool is_basic_type_word(const char *word)
{
	return is_one_of(word, (const char *const[]){ "void", "char", "short", "int", "long",
						      "signed", "unsigned", "float", "double",
						      "_Bool", "bool", "__int128", NULL });
}

/* Past the template arguments that start at @text, or NULL if they are not closed. */
static const char *past_arguments(const char *text)
{
	for (unsigned int depth = 0; *text; text++) {
		depth += *text == '<';
		if (*text == '>' && !--depth)
			return text + 1;
	}
	return NULL;
}

/* The rest of a name that began at @start: its scopes, a Go package's path, template arguments. */
static const char *take_rest_of_name(struct lexer *lexer, const char *start)
{
	const char *end;

	for (;;) {
		if (lexer_sees(lexer, "<") && past_arguments(lexer->next.start))
			lexer_move_to(lexer, past_arguments(lexer->next.start));
		if (!lexer_take_sign(lexer, "::") && !lexer_take_sign(lexer, ".") &&
		    (lexer_is_after_blank(lexer) || !lexer_take_sign(lexer, "/")))
			break;
		if (!lexer_take_word(lexer))
			return NULL;
	}
	for (end = lexer->next.start; is_blank(end[-1]);)
		end--;
	return text_slice(lexer->arena, start, end - start);
}

static bool take_word(struct lexer *lexer, struct type_name *type)
{
	static const char *const qualifiers[] = { "const",  "volatile", "restrict",
						  "__user", "__rcu",	NULL };
	static const char *const keywords[] = { "struct", "class", "union", "enum", NULL };
	const char *start = lexer->next.start, *word = lexer_take_word(lexer);

	if (!word || is_digit(*word))
		return false;
	type->is_user |= equal(word, "__user");
	if (is_one_of(word, qualifiers))
		return true;
	if (type->pointers)
		return false;
	if (is_one_of(word, keywords) && !type->keyword && !type->name) {
		type->keyword = word;
		return true;
	}
	if (type->name) {
		type->name = text_format(lexer->arena, "%s %s", type->name, word);
		return is_basic_type_word(word);
	}
	type->name = take_rest_of_name(lexer, start);
	return type->name;
}

enum type_likeness parse_type_name(struct arena *arena, const char *text, struct type_name *type)
{
	struct lexer lexer = lexer_start(arena, text);
	unsigned int parts = 0;

	*type = (struct type_name){};
	for (; !lexer_is_done(&lexer); parts++) {
		if (type->name && lexer_take_sign(&lexer, "*"))
			type->pointers++;
		else if (!take_word(&lexer, type))
			return NOT_A_TYPE;
	}
	if (!type->name || type->pointers > MOST_POINTERS)
		return NOT_A_TYPE;
	return parts > 1 || is_basic_type_word(type->name) ? SURELY_A_TYPE : MAY_BE_A_TYPE;
}
