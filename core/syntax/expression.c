// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Recursive descent, with precedence climbing for the binary operators.
 *
 * Two things are not as in a C compiler. A sign may begin an operand in the kernel's syntax: %di is
 * a register, and -8(%bp) a load. And nothing here knows which names are types, so a lone name in
 * parentheses is taken for a cast if an operand can follow it. Where an operator could too, as in
 * (n) - 1, the term says so, and binding has the text parsed again if n is a variable.
 */
#include "syntax/expression.h"

#include "syntax/fetch.h"
#include "syntax/literal.h"
#include "syntax/type_name.h"

struct parser {
	struct lexer lexer;
	const struct strings *variables;
	unsigned int depth, terms;
	bool is_beyond_perf, is_condition;
};

static const struct binary_sign {
	const char *sign;
	int precedence;
	enum term_kind kind;
	enum arithmetic_op op;
} binary_signs[] = {
	{ "*", 10, TERM_ARITHMETIC, ARITHMETIC_MULTIPLY },
	{ "/", 10, TERM_ARITHMETIC, ARITHMETIC_DIVIDE },
	{ "%", 10, TERM_ARITHMETIC, ARITHMETIC_REMAINDER },
	{ "+", 9, TERM_ARITHMETIC, ARITHMETIC_ADD },
	{ "-", 9, TERM_ARITHMETIC, ARITHMETIC_SUBTRACT },
	{ "<<", 8, TERM_ARITHMETIC, ARITHMETIC_SHIFT_LEFT },
	{ ">>", 8, TERM_ARITHMETIC, ARITHMETIC_SHIFT_RIGHT },
	{ "<", 7, TERM_ARITHMETIC, ARITHMETIC_LESS },
	{ ">", 7, TERM_ARITHMETIC, ARITHMETIC_GREATER },
	{ "<=", 7, TERM_ARITHMETIC, ARITHMETIC_AT_MOST },
	{ ">=", 7, TERM_ARITHMETIC, ARITHMETIC_AT_LEAST },
	{ "==", 6, TERM_ARITHMETIC, ARITHMETIC_EQUAL },
	{ "!=", 6, TERM_ARITHMETIC, ARITHMETIC_UNEQUAL },
	{ "~", 6, TERM_MATCH, 0 },
	{ "&", 5, TERM_ARITHMETIC, ARITHMETIC_AND },
	{ "^", 4, TERM_ARITHMETIC, ARITHMETIC_XOR },
	{ "|", 3, TERM_ARITHMETIC, ARITHMETIC_OR },
	{ "&&", 2, TERM_AND, 0 },
	{ "||", 1, TERM_OR, 0 },
};

static unsigned int next_column(const struct parser *parser)
{
	return parser->lexer.next.start - parser->lexer.text + 1;
}

static err_t here(const struct parser *parser, err_t error)
{
	return at_column(error, next_column(parser), parser->lexer.next.start);
}

/* A term that starts at the next token. */
static struct term *new_term(struct parser *parser, enum term_kind kind)
{
	parser->terms++;
	parser->is_beyond_perf |= kind >= TERM_LITERAL;
	return arena_make(parser->lexer.arena, struct term, .kind = kind,
			  .column = next_column(parser), .rest = parser->lexer.next.start);
}

static err_t check_size(const struct parser *parser)
{
	if (parser->depth > DEEPEST_EXPRESSION)
		return here(parser, syntax_error("it nests more than %d deep", DEEPEST_EXPRESSION));
	if (parser->terms > MOST_TERMS)
		return here(parser,
			    syntax_error("it has more than %d operands and operators", MOST_TERMS));
	return NULL;
}

static err_t expect(struct parser *parser, const char *sign)
{
	if (lexer_take_sign(&parser->lexer, sign))
		return NULL;
	return here(parser, syntax_error("expected an operator or '%s'", sign));
}

typedef err_t parse_fn(struct parser *parser, const struct term **term);
static parse_fn parse_conditional, parse_unary;

static err_t parse_nested(struct parser *parser, parse_fn *parse, const struct term **term)
{
	err_t error;

	parser->depth++;
	error = check_size(parser) ?: parse(parser, term);
	parser->depth--;
	return error;
}

/* With its scopes: shop::stock. */
static err_t parse_variable(struct parser *parser, const struct term **term)
{
	struct term *variable = new_term(parser, TERM_VARIABLE);
	struct lexer *lexer = &parser->lexer;
	TEXT(name, lexer->arena);

	text_add(&name, lexer_take(lexer));
	while (lexer_take_sign(lexer, "::"))
		text_addf(&name, "::%s", lexer_take_word(lexer) ?: "");
	variable->name = text_string(&name);
	*term = variable;
	if (!lexer_sees(lexer, "("))
		return NULL;
	if (equal(variable->name, "str"))
		return with_hint(here(parser, syntax_error("it calls a function")),
				 "a string is written VALUE:string, and bpftrace's arg0 is $arg1");
	return with_hint(here(parser, syntax_error("it calls a function")),
			 "a value cannot do that; a cast is written (TYPE)VALUE");
}

/* A + or a - begins a load only as in +8(, which is nothing in C. */
static bool sees_fetch(const struct lexer *lexer)
{
	const char *text = lexer->next.start;

	if (*text == '+' || *text == '-')
		return is_digit(text[1 + (text[1] == 'u')]) &&
		       text[1 + word_length(text + 1)] == '(';
	return *text && strchr("%$@\\", *text);
}

static err_t parse_operand_of_kernel(struct parser *parser, const struct term **term)
{
	struct term *operand = new_term(parser, TERM_REGISTER);
	const char *text = operand->rest;
	const struct term *fetch = parse_fetch(&parser->lexer);
	unsigned int column = operand->column;

	if (!fetch)
		return not_a_fetch(*text == '$' ? text_slice(parser->lexer.arena, text,
							     1 + word_length(text + 1))
						: text);
	*operand = *fetch;
	operand->column = column;
	operand->rest = text;
	*term = operand;
	return NULL;
}

static bool parse_thread_word(struct parser *parser, const struct term **term)
{
	static const char *const words[] = { "$errno", "$pid", "$tid", "$duration" };
	struct lexer *lexer = &parser->lexer;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const char *rest = after_prefix(lexer->next.start, words[i]);
		struct term *word;

		if (!rest || is_word_char(*rest))
			continue;
		*term = word = new_term(parser, TERM_ERRNO + i);
		word->name = words[i];
		lexer_move_to(lexer, rest);
		return true;
	}
	return false;
}

static err_t parse_primary(struct parser *parser, const struct term **term)
{
	struct lexer *lexer = &parser->lexer;
	struct term *literal;
	err_t error;

	if (parse_thread_word(parser, term))
		return NULL;
	if (sees_fetch(lexer))
		return parse_operand_of_kernel(parser, term);
	if (lexer_take_sign(lexer, "(")) {
		parser->is_beyond_perf = true;
		TRY(parse_nested(parser, parse_conditional, term));
		return expect(parser, ")");
	}
	if (parser->is_condition &&
	    (lexer->next.kind == TOKEN_STRING ||
	     (lexer->next.kind == TOKEN_CHARACTER && !is_one_character(&lexer->next)))) {
		*term = literal = new_term(parser, TERM_TEXT);
		parse_text(lexer, literal);
		return NULL;
	}
	if (lexer->next.kind == TOKEN_STRING)
		return here(parser, syntax_error("a string cannot be an operand"));
	if (lexer->next.kind != TOKEN_WORD && lexer->next.kind != TOKEN_CHARACTER)
		return here(parser, syntax_error("expected a variable, a number or '('"));
	if (lexer->next.kind == TOKEN_WORD && !is_digit(*lexer->next.start))
		return parse_variable(parser, term);
	*term = literal = new_term(parser, TERM_LITERAL);
	error = parse_time(lexer, parser->is_condition, literal) ? NULL
								 : parse_literal(lexer, literal);
	return error ? at_column(error, literal->column, literal->rest) : NULL;
}

static err_t parse_index(struct parser *parser, struct term *step)
{
	struct lexer ahead = parser->lexer;

	if (lexer_take_number(&ahead, &step->number) && lexer_take_sign(&ahead, "]")) {
		parser->lexer = ahead;
		return NULL;
	}
	step->number = 0;
	parser->is_beyond_perf = true;
	TRY(parse_nested(parser, parse_conditional, &step->second));
	return expect(parser, "]");
}

static err_t parse_postfix(struct parser *parser, const struct term **term)
{
	struct lexer *lexer = &parser->lexer;

	TRY(parse_primary(parser, term));
	while (lexer_sees(lexer, "[") || lexer_sees(lexer, ".") || lexer_sees(lexer, "->")) {
		struct term *step = new_term(parser, lexer_sees(lexer, "[")   ? TERM_INDEX
						     : lexer_sees(lexer, ".") ? TERM_MEMBER
									      : TERM_ARROW);

		if (is_fetch(*term))
			return with_hint(
				here(parser, syntax_error("a fetch argument has no type, "
							  "and so no members or elements")),
				"cast it first, as in ((struct order *)%%di)->id");
		TRY(check_size(parser));
		lexer_take(lexer);
		step->operand = *term;
		*term = step;
		if (step->kind == TERM_INDEX)
			TRY(parse_index(parser, step));
		else if (!(step->name = lexer_take_word(lexer)))
			return here(parser, syntax_error("expected the name of a member"));
	}
	return NULL;
}

/* What is in the parentheses that come next, and where the text goes on after them. */
static enum type_likeness peek_type(const struct parser *parser, struct type_name *type,
				    struct lexer *after)
{
	const char *start = parser->lexer.next.start, *end = strchr(start, ')');
	struct arena *arena = parser->lexer.arena;
	enum type_likeness likeness;

	if (*start != '(' || !end)
		return NOT_A_TYPE;
	likeness = parse_type_name(arena, text_slice(arena, start + 1, end - start - 1), type);
	*after = parser->lexer;
	lexer_move_to(after, end + 1);
	return likeness == MAY_BE_A_TYPE && strings_contain(parser->variables, type->name)
		       ? NOT_A_TYPE
		       : likeness;
}

/* In (n) % 3 and (n) % p->size, what follows the sign cannot be a register. */
static bool sees_register(struct lexer ahead)
{
	const struct term *fetch = parse_fetch(&ahead);

	return fetch && !lexer_sees(&ahead, "[") && !lexer_sees(&ahead, ".") &&
	       !lexer_sees(&ahead, "->") && !lexer_sees(&ahead, "::") &&
	       !equal(fetch->name, "sizeof");
}

static bool may_start_operand(const struct lexer *lexer)
{
	if (lexer_sees(lexer, "%"))
		return sees_register(*lexer);
	return lexer->next.kind == TOKEN_SIGN
		       ? lexer->next.length == 1 && strchr("($@\\~!*&+-", *lexer->next.start)
		       : !lexer_is_done(lexer);
}

static err_t parse_sizeof(struct parser *parser, const struct term **term)
{
	struct term *size = new_term(parser, TERM_SIZEOF);
	enum type_likeness likeness;
	struct lexer after;

	*term = size;
	lexer_take(&parser->lexer);
	likeness = peek_type(parser, &size->type, &after);
	if (!likeness)
		return parse_nested(parser, parse_unary, &size->operand);
	size->may_be_variable = likeness == MAY_BE_A_TYPE;
	parser->lexer = after;
	return NULL;
}

static bool sees_sizeof(const struct lexer *lexer)
{
	struct lexer ahead = *lexer;

	return equal(lexer_take_word(&ahead), "sizeof") && may_start_operand(&ahead);
}

static err_t parse_unary(struct parser *parser, const struct term **term)
{
	static const char signs[] = "*&+-~!";
	struct lexer *lexer = &parser->lexer, after = *lexer;
	const char *sign = lexer->next.length == 1 ? strchr(signs, *lexer->next.start) : NULL;
	struct type_name type;
	enum type_likeness likeness = peek_type(parser, &type, &after);
	struct term *unary;

	TRY(check_size(parser));
	if (sees_sizeof(lexer))
		return parse_sizeof(parser, term);
	if (sign && !sees_fetch(lexer)) {
		unary = new_term(parser, TERM_INDIRECTION + (sign - signs));
		lexer_take(lexer);
	} else if (likeness == SURELY_A_TYPE || (likeness && may_start_operand(&after))) {
		unary = new_term(parser, TERM_CAST);
		unary->type = type;
		unary->may_be_variable = likeness == MAY_BE_A_TYPE;
		*lexer = after;
	} else {
		return parse_postfix(parser, term);
	}
	*term = unary;
	return parse_nested(parser, parse_unary, &unary->operand);
}

static const struct binary_sign *next_binary_sign(const struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_signs); i++)
		if (lexer_sees(&parser->lexer, binary_signs[i].sign) &&
		    (parser->is_condition || binary_signs[i].kind != TERM_MATCH))
			return &binary_signs[i];
	return NULL;
}

/* A comparison with a string needs no type, but people who have just written one repeat it. */
static void skip_string_type(struct parser *parser)
{
	struct lexer ahead = parser->lexer;

	if (parser->is_condition && lexer_take_sign(&ahead, ":") && !lexer_is_after_blank(&ahead) &&
	    equal(lexer_take_word(&ahead), "string") &&
	    (lexer_sees(&ahead, "==") || lexer_sees(&ahead, "!=") || lexer_sees(&ahead, "~")))
		parser->lexer = ahead;
}

/* It applies to the whole operand before it: *status@return reads what status points to. */
static void take_moment(struct parser *parser, const struct term **term)
{
	const char *rest = after_prefix(parser->lexer.next.start, "@return");

	if (!rest || is_word_char(*rest))
		return;
	lexer_move_to(&parser->lexer, rest);
	*term = term_at(parser->lexer.arena, *term, AT_END);
}

/* Takes the operators that bind tighter than @above. */
static err_t parse_binary(struct parser *parser, int above, const struct term **term)
{
	const struct binary_sign *sign;

	TRY(parse_unary(parser, term));
	take_moment(parser, term);
	skip_string_type(parser);
	while ((sign = next_binary_sign(parser)) && sign->precedence > above) {
		struct term *binary = new_term(parser, sign->kind);

		binary->name = lexer_take(&parser->lexer);
		binary->op = sign->op;
		binary->operand = *term;
		*term = binary;
		TRY(parse_binary(parser, sign->precedence, &binary->second));
	}
	return NULL;
}

static err_t parse_conditional(struct parser *parser, const struct term **term)
{
	struct term *conditional;

	TRY(parse_binary(parser, 0, term));
	if (!lexer_sees(&parser->lexer, "?"))
		return NULL;
	conditional = new_term(parser, TERM_CONDITIONAL);
	lexer_take(&parser->lexer);
	conditional->operand = *term;
	*term = conditional;
	TRY(parse_nested(parser, parse_conditional, &conditional->second));
	TRY(expect(parser, ":"));
	return parse_nested(parser, parse_conditional, &conditional->third);
}

static err_t parse_all(struct parser *parser, const struct term **term)
{
	TRY(parse_conditional(parser, term));
	if (lexer_is_done(&parser->lexer))
		return NULL;
	if (!parser->is_condition && lexer_sees(&parser->lexer, "="))
		return with_hint(here(parser, syntax_error("a value cannot assign")),
				 "a comparison is ==, and a value is named with NAME=");
	return here(parser, syntax_error("expected an operator"));
}

static err_t run_parser(struct parser *parser, struct parsed_expression *parsed)
{
	const char *text = parser->lexer.text;
	err_t error = parse_all(parser, &parsed->term);

	parsed->is_beyond_perf = parser->is_beyond_perf;
	if (error && parser->is_condition && !sdtprobe_error_hint(error))
		error = with_hint(error,
				  "a condition is one C expression, with ==, && and ||, strings "
				  "in quotes and ~ for a glob; the values come before the 'if'");
	if (!error || !after_prefix(sdtprobe_error_message(error), "column "))
		return error;
	return with_context(error, "in '%.80s%s'", text, strlen(text) > 80 ? "..." : "");
}

err_t parse_expression(struct arena *arena, const char *text, const struct strings *variables,
		       struct parsed_expression *parsed)
{
	return run_parser(
		&(struct parser){ .lexer = lexer_start(arena, text), .variables = variables },
		parsed);
}

err_t parse_condition_text(struct arena *arena, const char *text, const struct strings *variables,
			   struct parsed_expression *parsed)
{
	return run_parser(&(struct parser){ .lexer = lexer_start_with_c_strings(arena, text),
					    .variables = variables,
					    .is_beyond_perf = true,
					    .is_condition = true },
			  parsed);
}
