// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/literal.h"

#include <locale.h>

#include "base/exhaustion.h"

static err_t parse_character(const char *quoted, struct term *term)
{
	static const char letters[] = "abfnrtv\\'\"?", codes[] = "\a\b\f\n\r\t\v\\'\"?";
	char *end = (char *)quoted + 2;

	term->literal.is_character = true;
	term->number = (unsigned char)quoted[1];
	if (quoted[1] == '\\' && quoted[2] == 'x')
		term->number = strtol(quoted + 3, &end, 16);
	else if (quoted[1] == '\\' && is_digit(quoted[2]))
		term->number = strtol(quoted + 2, &end, 8);
	else if (quoted[1] == '\\' && strchr(letters, *end))
		term->number = (unsigned char)codes[strchr(letters, *end++) - letters];
	if (quoted[1] == '\'' || !equal(end, "'") || (uint64_t)term->number > UINT8_MAX)
		return syntax_error("%.40s is not one character", quoted);
	return NULL;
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
