// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds where each value, and each part of it, begins and ends. expression.c parses the terms. */
#include "syntax/value.h"

#include "syntax/expression.h"
#include "syntax/lexer.h"

#define OPERATOR_SIGNS "+-*/%&|^<>=!?:"

/* The first of @signs that is outside all brackets and quotes, or the end of the text. */
static const char *find_outermost(const char *text, const char *signs)
{
	for (unsigned int depth = 0; *text && (depth || !strchr(signs, *text));) {
		depth += *text == '(' || *text == '[';
		depth -= depth && (*text == ')' || *text == ']');
		text = past_quoted(text) ?: text + 1;
	}
	return text;
}

/*
 * People write w * h, and (char *) p. Where one word cannot end a value or the next cannot begin
 * one, the blank between them separates nothing.
 */
static bool is_one_value(const char *before, const char *after)
{
	if (!after[strspn(after, OPERATOR_SIGNS)] || ends_with(before, "*)") ||
	    equal(after, "@return") || (ends_with(before, "sizeof") && *after == '('))
		return true;
	return strchr(OPERATOR_SIGNS, before[strlen(before) - 1]) && !equal(before, "$arg*");
}

struct strings split_values(struct arena *arena, const char *text)
{
	struct strings words = {};
	const char *last = NULL;

	while (*(text += strspn(text, " \t\n\v\f\r"))) {
		const char *end = find_outermost(text, " \t\n\v\f\r");
		char *word = text_slice(arena, text, end - text);

		for (char *c = word; *c; c++)
			*c = is_blank(*c) ? ' ' : *c;
		if (last && strlen(*vec_last(&words)) < LONGEST_VALUE && is_one_value(last, word))
			*vec_last(&words) = text_format(arena, "%s %s", *vec_last(&words), word);
		else
			vec_push(arena, &words, word);
		last = word;
		text = end;
	}
	return words;
}

/* The '=' of NAME=, or NULL. One after a backslash is within a string. */
static char *find_name_sign(char *text)
{
	char *sign = text + strcspn(text, "=\\(['\"");

	return *sign == '=' && sign[1] != '=' && (sign == text || !strchr("<>!", sign[-1])) ? sign
											    : NULL;
}

/* The first colon that is not half of a "::", and answers no '?'. */
static char *find_type_colon(char *text)
{
	unsigned int questions = 0;

	for (; *(text = (char *)find_outermost(text, "?:")); text++) {
		if (*text == '?')
			questions++;
		else if (text[1] == ':')
			text++;
		else if (!questions--)
			return text;
	}
	return NULL;
}

static err_t parse_suffix(struct arena *arena, const char *text, struct request *request)
{
	static const struct {
		const char *name;
		enum presentation presentation;
		unsigned int size;
	} ours[] = {
		{ "whole", AS_WHOLE, 0 },     { "bytes", AS_BYTES, 0 },
		{ "ipv4", AS_IPV4, 4 },	      { "ipv6", AS_IPV6, 16 },
		{ "be16", AS_BIG_ENDIAN, 2 }, { "be32", AS_BIG_ENDIAN, 4 },
		{ "be64", AS_BIG_ENDIAN, 8 },
	};
	const char *length = after_prefix(text, "bytes(");

	if (length && ends_with(length, ")")) {
		request->length_text = text_slice(arena, length, strlen(length) - 1);
		text = "bytes";
	}
	request->suffix_text = text;
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		if (equal(text, ours[i].name)) {
			request->presentation = ours[i].presentation;
			request->suffix.storage.size = ours[i].size;
			return NULL;
		}
	}
	return parse_type_suffix(text, &request->suffix);
}

/* Quotes may stand in for the parentheses around a whole term. 'a' and '\n' are characters. */
static char *without_quotes(char *text)
{
	const char *end = past_quoted(text);

	if (!end || *end || (*text == '\'' && (end - text <= 3 || text[1] == '\\')))
		return text;
	text[end - text - 1] = '\0';
	return text_trim(text + 1);
}

err_t reparse_request(struct arena *arena, const struct strings *variables, struct request *request)
{
	struct parsed_expression parsed;

	if (request->length_text) {
		TRY(parse_expression(arena, request->length_text, variables, &parsed));
		request->length = parsed.term;
	}
	TRY((request->is_condition ? parse_condition_text : parse_expression)(arena, request->text,
									      variables, &parsed));
	request->term = request->is_at_return ? term_at(arena, parsed.term, AT_END) : parsed.term;
	request->is_beyond_perf = parsed.is_beyond_perf;
	return NULL;
}

static err_t parse_term(struct arena *arena, struct request *request)
{
	const char *text = request->text;

	if (equal(text, "$backtrace")) {
		request->term = arena_make(arena, struct term, .kind = TERM_BACKTRACE,
					   .name = "$backtrace");
		return request->suffix_text || request->is_at_return
			       ? syntax_error("$backtrace takes no type, and no @return")
			       : NULL;
	}
	if (!equal(text, "$params") && !equal(text, "$vars") && !equal(text, "$arg*"))
		return reparse_request(arena, &(struct strings){}, request);
	request->term = arena_make(arena, struct term,
				   .kind = equal(text, "$vars") ? TERM_VARS : TERM_PARAMS);
	if (request->name || request->suffix_text || request->is_at_return)
		return syntax_error("%s stands for several values, and takes no %s", text,
				    request->is_at_return ? "@return" : "name or type");
	return NULL;
}

/* Alone, such a word is the kernel's syntax for a symbol. */
static bool take_mark(char *text, const char *mark)
{
	if (!*text || !ends_with(text + 1, mark))
		return false;
	*strrchr(text, '@') = '\0';
	text_trim(text);
	return true;
}

err_t parse_request(struct arena *arena, const char *word, struct request *request)
{
	char *text = text_copy(arena, word), *sign = find_name_sign(text);

	*request = (struct request){};
	if (strlen(text) > LONGEST_VALUE)
		return syntax_error("the value '%.40s...' is longer than %d bytes", text,
				    LONGEST_VALUE);
	if (sign) {
		*sign = '\0';
		request->name = text_trim(text);
		text = sign + 1;
		if (!is_identifier(request->name))
			return syntax_error("the argument name '%s' is not a C identifier",
					    request->name);
	}
	request->is_at_return = take_mark(text, "@return");
	request->is_user = take_mark(text, "@user");
	request->is_at_return |= take_mark(text, "@return");
	sign = find_type_colon(text);
	if (sign) {
		*sign = '\0';
		TRY(parse_suffix(arena, text_trim(sign + 1), request));
		request->is_at_return |= take_mark(text, "@return");
	}
	request->text = without_quotes(text_trim(text));
	return parse_term(arena, request);
}

const char *find_if(const char *text)
{
	while (*(text += strspn(text, " \t\n\v\f\r"))) {
		const char *rest = after_prefix(text, "if");

		if (rest && (!*rest || is_blank(*rest) || strchr("(!$", *rest)))
			break;
		text = find_outermost(text, " \t\n\v\f\r");
	}
	return text;
}

err_t parse_condition(struct arena *arena, const char *text, const struct request **condition)
{
	struct request *request = arena_make(arena, struct request, .is_condition = true,
					     .text = text_trim(text_copy(arena, text)));

	if (!*request->text)
		return syntax_error("'if' needs a condition after it");
	if (strlen(request->text) > LONGEST_VALUE)
		return syntax_error("the condition is longer than %d bytes", LONGEST_VALUE);
	*condition = request;
	return reparse_request(arena, &(struct strings){}, request);
}

bool needs_end(const struct request *request)
{
	return term_needs_end(request->term) || term_needs_end(request->length);
}

bool needs_both_ends(const struct request *request)
{
	return request->is_at_return || request_mentions(request, TERM_DURATION);
}

static bool has_moment(const struct term *term)
{
	return term && (term->moment || has_moment(term->operand) || has_moment(term->second) ||
			has_moment(term->third));
}

bool mentions_at_return(const struct request *request)
{
	return has_moment(request->term) || has_moment(request->length);
}

bool mentions_backtrace(const struct request *request)
{
	return request_mentions(request, TERM_BACKTRACE);
}

bool mentions_argument(const struct request *request)
{
	return request_mentions(request, TERM_ARGUMENT);
}

bool reads_machine_state(const struct request *request)
{
	return request_mentions(request, TERM_REGISTER) || request_mentions(request, TERM_CALLER) ||
	       request_mentions(request, TERM_STACK) || request_mentions(request, TERM_STACK_WORD);
}

bool needs_true_entry(const struct request *request)
{
	return reads_machine_state(request) || mentions_argument(request);
}
