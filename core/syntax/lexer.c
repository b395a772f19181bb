// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/lexer.h"

static struct token token_at(const char *text)
{
	const char *closing_quote = *text == '"' ? strchr(text + 1, '"') : NULL;
	size_t length = 0;

	while (is_word_char(text[length]) || (unsigned char)text[length] >= 0x80)
		length++;
	if (length)
		return (struct token){ TOKEN_WORD, text, length };
	if (closing_quote)
		return (struct token){ TOKEN_STRING, text, closing_quote + 1 - text };
	if (after_prefix(text, "->") || after_prefix(text, "::"))
		return (struct token){ TOKEN_SIGN, text, 2 };
	return *text ? (struct token){ TOKEN_SIGN, text, 1 } : (struct token){ TOKEN_END, text, 0 };
}

struct lexer lexer_start(struct arena *arena, const char *text)
{
	return (struct lexer){ arena, token_at(text) };
}

static void advance(struct lexer *lexer)
{
	lexer->next = token_at(lexer->next.start + lexer->next.length);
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
