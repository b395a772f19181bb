// SPDX-License-Identifier: LGPL-2.1-or-later
/* The parser of values. A function that returns a term gives NULL for text that is malformed. */
#include "syntax/value.h"

#include "syntax/lexer.h"

#define DEEPEST_DEREFERENCE 32
#define MOST_STEPS 64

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
	while (lexer->next.kind == TOKEN_WORD || lexer_sees(lexer, "."))
		text_add(&symbol, lexer_take(lexer));
	term->name = text_string(&symbol);
	if (!symbol.count || !is_ascii(term->name))
		return NULL;
	if (!lexer_sees(lexer, "+") && !lexer_sees(lexer, "-"))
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

static const struct term *parse_fetch(struct lexer *lexer, unsigned int depth);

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
	term->operand = parse_fetch(lexer, depth + 1);
	if (!term->operand || term->operand->kind == TERM_COMM ||
	    term->operand->kind == TERM_STRING)
		return NULL;
	return lexer_take_sign(lexer, ")") ? term : NULL;
}

/* The kernel's syntax. */
static const struct term *parse_fetch(struct lexer *lexer, unsigned int depth)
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

static err_t not_a_fetch(const char *text)
{
	if (equal(text, "$arg0"))
		return with_hint(syntax_error("there is no $arg0"), "arguments count from $arg1");
	if (*text == '$' && !after_prefix(text, "$arg") && strlen(text) <= 4)
		return with_hint(syntax_error("'%s' is not a fetch argument", text),
				 "a register is written %%%s", text + 1);
	return with_hint(syntax_error("'%.80s' is not a fetch argument", text),
			 "the forms are %%REG, +OFF(FETCH), @ADDR, @SYMBOL, \\NUMBER, $argN, "
			 "$retval, $caller, $stack, $stackN and $comm");
}

/* A variable with its scopes, or a $ word. Empty if there is neither. */
static const char *take_name(struct lexer *lexer)
{
	const char *start = lexer->next.start;
	bool has_dollar = lexer_take_sign(lexer, "$");

	if (lexer_take_word(lexer) || has_dollar)
		while (lexer_take_sign(lexer, "::"))
			lexer_take_word(lexer);
	return text_slice(lexer->arena, start, lexer->next.start - start);
}

static const struct term *parse_step(struct lexer *lexer, const struct term *operand)
{
	struct term *step = new_term(lexer, .kind = TERM_INDEX, .operand = operand);

	if (lexer_take_sign(lexer, "["))
		return lexer_take_number(lexer, &step->number) && lexer_take_sign(lexer, "]")
			       ? step
			       : NULL;
	if (lexer_take_sign(lexer, "."))
		step->kind = TERM_MEMBER;
	else if (lexer_take_sign(lexer, "->"))
		step->kind = TERM_ARROW;
	else
		return NULL;
	step->name = lexer_take_word(lexer);
	return step->name ? step : NULL;
}

/* A variable or a $ word, and the steps that follow it. */
static err_t parse_path(struct lexer *lexer, const char *text, const struct term **term)
{
	struct term *root = new_term(lexer, .kind = TERM_VARIABLE, .name = take_name(lexer));
	const struct term *word;

	if (!*root->name || is_digit(*text))
		return syntax_error("'%s' is neither a variable nor a fetch argument", text);
	*term = root;
	for (unsigned int steps = 0; !lexer_is_done(lexer); steps++) {
		if (steps == MOST_STEPS)
			return syntax_error("'%.40s...' has more than %d steps", text, MOST_STEPS);
		if (equal(root->name, "str") && lexer_sees(lexer, "("))
			return with_hint(
				syntax_error("'%s' calls a function", text),
				"a string is written VALUE:string, and bpftrace's arg0 is $arg1");
		*term = parse_step(lexer, *term);
		if (!*term)
			return syntax_error(
				"'%s' is not a variable followed by ->MEMBER, .MEMBER or [N]",
				text);
	}
	if (*text != '$')
		return NULL;
	word = parse_dollar_word(lexer, root->name);
	if (!word)
		return not_a_fetch(root->name);
	if (*term != root && word->kind != TERM_ARGUMENT && word->kind != TERM_RETVAL)
		return syntax_error("%s has no members or elements", root->name);
	*root = *word;
	return NULL;
}

static err_t parse_term(struct arena *arena, const char *text, struct request *request)
{
	struct lexer lexer = lexer_start(arena, text);

	if (equal(text, "$params") || equal(text, "$vars") || equal(text, "$arg*")) {
		request->term =
			new_term(&lexer, .kind = equal(text, "$vars") ? TERM_VARS : TERM_PARAMS);
		if (request->name || request->suffix_text)
			return syntax_error(
				"%s stands for several values, and takes no name or type", text);
		return NULL;
	}
	if (!*text || !strchr("%@\\+-", *text))
		return parse_path(&lexer, text, &request->term);
	request->term = parse_fetch(&lexer, 0);
	return request->term && lexer_is_done(&lexer) ? NULL : not_a_fetch(text);
}

/* The first colon that is not half of a "::". */
static char *find_type_colon(char *text)
{
	char *colon = strchr(text, ':');

	while (colon && colon[1] == ':')
		colon = strchr(colon + 2, ':');
	return colon;
}

err_t parse_request(struct arena *arena, const char *word, struct request *request)
{
	/* An '=' after a backslash is within a string. */
	char *text = text_copy(arena, word), *sign = text + strcspn(text, "=\\");

	*request = (struct request){};
	if (*sign == '=') {
		*sign = '\0';
		request->name = text;
		text = sign + 1;
		if (!is_identifier(request->name))
			return syntax_error("the argument name '%s' is not a C identifier",
					    request->name);
	}
	if (*text && ends_with(text + 1, "@user")) {
		request->is_user = true;
		*strrchr(text, '@') = '\0';
	}
	sign = find_type_colon(text);
	if (sign) {
		*sign = '\0';
		request->suffix_text = sign + 1;
		TRY(parse_type_suffix(request->suffix_text, &request->suffix));
	}
	request->text = text;
	return parse_term(arena, text, request);
}

const struct term *term_root(const struct term *term)
{
	while (term->operand)
		term = term->operand;
	return term;
}

const struct term *term_first_step(const struct term *term)
{
	while (term->operand && term->operand->operand)
		term = term->operand;
	return is_step(term) ? term : NULL;
}

bool reads_machine_state(const struct request *request)
{
	enum term_kind kind = term_root(request->term)->kind;

	return kind == TERM_REGISTER || kind == TERM_CALLER || kind == TERM_STACK ||
	       kind == TERM_STACK_WORD;
}

bool needs_true_entry(const struct request *request)
{
	return reads_machine_state(request) || term_root(request->term)->kind == TERM_ARGUMENT;
}
