// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/literal.h"

#include <locale.h>

#include "base/clock.h"
#include "base/exhaustion.h"

/* Takes one character, which may be one of C's escapes. A backslash that begins none is itself. */
static uint64_t take_character(const char **text)
{
	static const char letters[] = "abfnrtv\\'\"?", codes[] = "\a\b\f\n\r\t\v\\'\"?";
	const char *at = *text;
	bool is_hex = at[0] == '\\' && at[1] == 'x';
	size_t digits = is_hex ? MINIMUM(strspn(at + 2, "0123456789abcdefABCDEF"), 2)
			       : MINIMUM(strspn(at + 1, "01234567"), 3);
	char number[4] = {};

	if (*at == '\\' && digits) {
		*text += 1 + is_hex + digits;
		return strtoul(memcpy(number, at + 1 + is_hex, digits), NULL, is_hex ? 16 : 8);
	}
	if (*at == '\\' && at[1] && strchr(letters, at[1])) {
		*text += 2;
		return (unsigned char)codes[strchr(letters, at[1]) - letters];
	}
	return *(const unsigned char *)(*text)++;
}

static err_t parse_character(const char *quoted, struct term *term)
{
	const char *rest = quoted + 1;

	term->literal.is_character = true;
	term->number = (int64_t)take_character(&rest);
	if (quoted[1] == '\'' || !equal(rest, "'") || (uint64_t)term->number > UINT8_MAX)
		return syntax_error("%.40s is not one character", quoted);
	return NULL;
}

bool is_one_character(const struct token *token)
{
	const char *rest = token->start + 1;

	take_character(&rest);
	return rest == token->start + token->length - 1;
}

void parse_text(struct lexer *lexer, struct term *term)
{
	const char *quoted = lexer_take(lexer), *end = quoted + strlen(quoted) - 1;
	TEXT(text, lexer->arena);

	for (const char *rest = quoted + 1; rest < end;)
		text_add_char(&text, (char)take_character(&rest));
	term->name = text_string(&text);
	term->number = (int64_t)text.count;
}

/* The program that uses the library may have set a locale with a decimal comma. */
static void parse_float(struct lexer *lexer, struct term *term)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	const char *start = lexer->next.start;
	double number;
	char *end;

	if (!plain)
		out_of_memory();
	number = strtod_l(start, &end, plain);
	term->literal.float_bits = *end == 'f' || *end == 'F' ? 32 : 64;
	if (term->literal.float_bits == 32)
		number = strtof_l(start, NULL, plain);
	freelocale(plain);
	term->number = (int64_t)bits_of_float(number, term->literal.float_bits);
	lexer_move_to(lexer, end + (term->literal.float_bits == 32));
}

static err_t parse_integer(struct lexer *lexer, struct term *term)
{
	const char *word = lexer_take(lexer);
	size_t digits = strcspn(word, "uUlL");
	struct literal *literal = &term->literal;
	unsigned int unsigneds = 0;

	for (const char *c = word + digits; *c; c++) {
		unsigneds += *c == 'u' || *c == 'U';
		literal->longs += *c == 'l' || *c == 'L';
	}
	literal->is_unsigned = unsigneds;
	literal->is_decimal = *word != '0';
	if (unsigneds > 1 || literal->longs > 2 || word[digits + unsigneds + literal->longs] ||
	    !parse_number(text_slice(lexer->arena, word, digits), (uint64_t *)&term->number))
		return syntax_error("'%.40s' is not a number of up to 64 bits", word);
	return NULL;
}

bool parse_time(struct lexer *lexer, bool allows_blank, struct term *term)
{
	const char *text = lexer->next.start;
	double number = 0, scale = 1;
	struct lexer ahead = *lexer;

	for (; is_digit(*text); text++)
		number = 10 * number + (*text - '0');
	for (text += *text == '.'; is_digit(*text); text++, scale *= 10)
		number = 10 * number + (*text - '0');
	if (text == lexer->next.start || (is_blank(*text) && !allows_blank))
		return false;
	lexer_move_to(&ahead, text);
	scale = (double)time_unit_ns(lexer_take_word(&ahead) ?: "") / scale;
	if (!(scale > 0 && number * scale < (double)INT64_MAX))
		return false;
	term->number = (int64_t)(number * scale + 0.5);
	term->literal = (struct literal){ .is_decimal = true, .is_time = true, .longs = 2 };
	*lexer = ahead;
	return true;
}

err_t parse_literal(struct lexer *lexer, struct term *term)
{
	const char *after_digits = lexer->next.start + strspn(lexer->next.start, "0123456789");

	if (lexer->next.kind == TOKEN_CHARACTER)
		return parse_character(lexer_take(lexer), term);
	if (*after_digits != '.' && *after_digits != 'e' && *after_digits != 'E')
		return parse_integer(lexer, term);
	parse_float(lexer, term);
	return NULL;
}
