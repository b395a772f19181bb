// SPDX-License-Identifier: LGPL-2.1-or-later
/* A function that returns a term gives NULL for text that is malformed. */
#include "syntax/fetch.h"

#define DEEPEST_DEREFERENCE 32

#define new_term(lexer, ...) arena_make((lexer)->arena, struct term, __VA_ARGS__)

/* The N of $argN and $stackN: up to three decimal digits. */
static bool parse_position(const char *digits, int64_t *number)
{
	size_t length = digits ? strlen(digits) : 0;

	if (!length || length > 3 || strspn(digits, "0123456789") != length)
		return false;
	*number = strtol(digits, NULL, 10);
	return true;
}

static const struct term *parse_dollar_word(struct lexer *lexer, const char *name)
{
	static const struct term words[] = {
		{ .kind = TERM_RETVAL, .name = "$retval" },
		{ .kind = TERM_CALLER, .name = "$caller" },
		{ .kind = TERM_COMM, .name = "$comm" },
		{ .kind = TERM_COMM, .name = "$COMM" },
		{ .kind = TERM_STACK, .name = "$stack" },
	};
	int64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (equal(name, words[i].name))
			return &words[i];
	if (parse_position(after_prefix(name, "$arg"), &number) && number)
		return new_term(lexer, .kind = TERM_ARGUMENT, .name = name, .number = number);
	if (parse_position(after_prefix(name, "$stack"), &number))
		return new_term(lexer, .kind = TERM_STACK_WORD, .name = name, .number = number);
	return NULL;
}

static bool is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

/* After '@': ADDRESS, +OFFSET or SYMBOL[+-OFFSET]. A symbol may hold dots, as in count.1. */
static const struct term *parse_at(struct lexer *lexer)
{
	struct term *term = new_term(lexer, .kind = TERM_AT_SYMBOL);
	TEXT(symbol, lexer->arena);

	if (lexer_take_sign(lexer, "+"))
		term->kind = TERM_AT_FILE_OFFSET;
	else if (is_digit(*lexer->next.start))
		term->kind = TERM_AT_ADDRESS;
	if (term->kind != TERM_AT_SYMBOL)
		return lexer_take_number(lexer, &term->number) ? term : NULL;
	while (!lexer_is_after_blank(lexer) &&
	       (lexer->next.kind == TOKEN_WORD || lexer_sees(lexer, ".")))
		text_add(&symbol, lexer_take(lexer));
	term->name = text_string(&symbol);
	if (!symbol.count || !is_ascii(term->name))
		return NULL;
	/* With a blank before it, the sign is C's, and applies to what was read. */
	if (lexer_is_after_blank(lexer) || (!lexer_sees(lexer, "+") && !lexer_sees(lexer, "-")))
		return term;
	return lexer_take_number(lexer, &term->number) ? term : NULL;
}

/* After '\': a number, or a string with nothing in it that would end a word of a definition. */
static const struct term *parse_constant(struct lexer *lexer)
{
	struct term *term = new_term(lexer, .kind = TERM_NUMBER);
	const char *quoted;

	if (lexer->next.kind != TOKEN_STRING)
		return lexer_take_number(lexer, &term->number) ? term : NULL;
	quoted = lexer_take(lexer);
	term->kind = TERM_STRING;
	term->name = text_slice(lexer->arena, quoted + 1, strlen(quoted) - 2);
	for (const unsigned char *c = (const unsigned char *)term->name; *c; c++)
		if (*c <= ' ' || *c > '~' || strchr("#;:", *c))
			return NULL;
	return term;
}

static const struct term *parse_at_depth(struct lexer *lexer, unsigned int depth);

/* +OFFSET(FETCH), -OFFSET(FETCH), +uOFFSET(FETCH) */
static const struct term *parse_dereference(struct lexer *lexer, unsigned int depth)
{
	struct term *term = new_term(lexer, .kind = TERM_DEREFERENCE);
	const char *sign = lexer_take(lexer), *digits = lexer_take_word(lexer) ?: "";

	term->is_user = *digits == 'u';
	if (!parse_number(text_format(lexer->arena, "%s%s", sign, digits + term->is_user),
			  (uint64_t *)&term->number) ||
	    !lexer_take_sign(lexer, "("))
		return NULL;
	term->operand = parse_at_depth(lexer, depth + 1);
	if (!term->operand || term->operand->kind == TERM_COMM ||
	    term->operand->kind == TERM_STRING)
		return NULL;
	return lexer_take_sign(lexer, ")") ? term : NULL;
}

static const struct term *parse_at_depth(struct lexer *lexer, unsigned int depth)
{
	const char *word;

	if (depth > DEEPEST_DEREFERENCE)
		return NULL;
	if (lexer_take_sign(lexer, "%")) {
		word = lexer_take_word(lexer) ?: "";
		return is_identifier(word) ? new_term(lexer, .kind = TERM_REGISTER, .name = word)
					   : NULL;
	}
	if (lexer_take_sign(lexer, "$"))
		return parse_dollar_word(
			lexer, text_format(lexer->arena, "$%s", lexer_take_word(lexer) ?: ""));
	if (lexer_take_sign(lexer, "@"))
		return parse_at(lexer);
	if (lexer_take_sign(lexer, "\\"))
		return parse_constant(lexer);
	if (lexer_sees(lexer, "+") || lexer_sees(lexer, "-"))
		return parse_dereference(lexer, depth);
	return NULL;
}

const struct term *parse_fetch(struct lexer *lexer)
{
	return parse_at_depth(lexer, 0);
}

err_t not_a_fetch(const char *text)
{
	if (equal(text, "$arg0"))
		return with_hint(syntax_error("there is no $arg0"), "arguments count from $arg1");
	if (equal(text, "$backtrace"))
		return syntax_error("$backtrace is a value by itself, and cannot be an operand");
	if (*text == '$' && !after_prefix(text, "$arg") && strlen(text) <= 4)
		return with_hint(syntax_error("'%s' is not a fetch argument", text),
				 "a register is written %%%s", text + 1);
	return with_hint(syntax_error("'%.80s' is not a fetch argument", text),
			 "the forms are %%REG, +OFF(FETCH), @ADDR, @SYMBOL, \\NUMBER, $argN, "
			 "$retval, $caller, $stack, $stackN, $comm, $pid, $tid, $errno, "
			 "$duration and $backtrace");
}
