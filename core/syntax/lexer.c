// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/lexer.h"

static const char *past_quotes(const char *quote, bool has_c_strings)
{
	if (*quote != '"' && *quote != '\'')
		return NULL;
	for (const char *c = quote + 1; *c; c++) {
		if (*c == *quote)
			return c + 1;
		c += (has_c_strings || *quote == '\'') && *c == '\\' && c[1];
	}
	return NULL;
}

/* A string has no escapes, as in the kernel's syntax. A character has C's. */
const char *past_quoted(const char *quote)
{
	return past_quotes(quote, false);
}

static struct token token_at(const char *text, bool has_c_strings)
{
	static const char *const pairs[] = { "->", "::", "<<", ">>", "<=",
					     ">=", "==", "!=", "&&", "||" };
	size_t length = 0;

	while (is_blank(*text))
		text++;
	while (is_word_char(text[length]) || (unsigned char)text[length] >= 0x80)
		length++;
	if (length)
		return (struct token){ TOKEN_WORD, text, length };
	if (past_quotes(text, has_c_strings))
		return (struct token){ *text == '"' ? TOKEN_STRING : TOKEN_CHARACTER, text,
				       past_quotes(text, has_c_strings) - text };
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (after_prefix(text, pairs[i]))
			return (struct token){ TOKEN_SIGN, text, 2 };
	return *text ? (struct token){ TOKEN_SIGN, text, 1 } : (struct token){ TOKEN_END, text, 0 };
}

struct lexer lexer_start(struct arena *arena, const char *text)
{
	return (struct lexer){ arena, text, token_at(text, false), false };
}

struct lexer lexer_start_with_c_strings(struct arena *arena, const char *text)
{
	return (struct lexer){ arena, text, token_at(text, true), true };
}

void lexer_move_to(struct lexer *lexer, const char *place)
{
	lexer->next = token_at(place, lexer->has_c_strings);
}

static void advance(struct lexer *lexer)
{
	lexer_move_to(lexer, lexer->next.start + lexer->next.length);
}

const char *lexer_take(struct lexer *lexer)
{
	const char *text = text_slice(lexer->arena, lexer->next.start, lexer->next.length);

	advance(lexer);
	return text;
}

bool lexer_sees(const struct lexer *lexer, const char *sign)
{
	return lexer->next.kind == TOKEN_SIGN && lexer->next.length == strlen(sign) &&
	       after_prefix(lexer->next.start, sign);
}

bool lexer_take_sign(struct lexer *lexer, const char *sign)
{
	if (!lexer_sees(lexer, sign))
		return false;
	advance(lexer);
	return true;
}

const char *lexer_take_word(struct lexer *lexer)
{
	return lexer->next.kind == TOKEN_WORD ? lexer_take(lexer) : NULL;
}

bool lexer_take_number(struct lexer *lexer, int64_t *number)
{
	const char *sign =
		lexer_sees(lexer, "+") || lexer_sees(lexer, "-") ? lexer_take(lexer) : "";
	const char *digits = lexer_take_word(lexer);

	return digits &&
	       parse_number(text_format(lexer->arena, "%s%s", sign, digits), (uint64_t *)number);
}
