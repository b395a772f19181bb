// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Parses a point: a name, and then suffixes that each begin with a sign.
 *
 *	NAME [@QUALIFIER] [+OFFSET | :LINE | ;PATTERN | %return[(MAXACTIVE)]]
 *	FILE:LINE	FILE;PATTERN	0xNUMBER[%addr | %offset]	%[PROVIDER:]NAME
 *
 * The problem. The grammar is perf's, which was made for C. Names in C++, Rust and Go hold the very
 * signs that start a suffix:
 *
 *	written			name			suffix
 *	Vec::operator+=+4	Vec::operator+=		+4
 *	f<a::b>(int) const:3	f<a::b>(int) const	:3
 *	cart.c++:12		cart.c++		:12
 *
 * The method. find_sign() finds where a name ends. It passes over whatever is in brackets or after
 * a backslash, over "::" and "->", and over the signs of an operator's name. The kind of point is
 * decided from the text alone: it is a file if the name has a dot and a line or a pattern follows.
 * That is wrong for Go's main.work:3, which resolve/ puts right once it has the symbols. The
 * suffixes are then read in any order, and their combination is checked at the end.
 */
#include "syntax/point.h"

#include <limits.h>
#include <strings.h>

#include "base/text.h"

/* The kernel's limit on the calls that a kretprobe follows at once. */
#define MOST_MAXACTIVE 4096

/* What follows @word in @text, or NULL unless @text starts with that whole word. */
static const char *after_word(const char *text, const char *word)
{
	const char *rest = after_prefix(text, word);

	return rest && !is_word_char(*rest) ? rest : NULL;
}

/*
 * Steps over the rest of an operator's name, after the word "operator". The blank in "operator<
 * <int>" is passed over too, since it does not end the name.
 */
static const char *skip_operator(const char *text)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "()", "[]", "->",
					     "<<",  ">>",  "<=",  ">=",	 "==", "!=", "&&",
					     "||",  "++",  "--",  "+=",	 "-=", "*=", "/=",
					     "%=",  "&=",  "|=",  "^=" };
	const char *word;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (after_prefix(text, signs[i]))
			return text + strlen(signs[i]) +
			       !!after_prefix(text + strlen(signs[i]), " <");
	if (*text && strchr("+-*/%^&|~!=<>,", *text) && !after_word(text, "%return"))
		return text + 1 + !!after_prefix(text + 1, " <");
	/* A literal operator, which the demangler writes with a blank before its suffix. */
	if (after_prefix(text, "\"\""))
		return text + (after_prefix(text, "\"\" ") ? 3 : 2);
	/* operator new, and conversions: the words up to the parameters, or else one word. */
	if (*text != ' ')
		return text;
	word = text + strcspn(text, "(=%$");
	return *word == '(' ? word : text + 1 + word_length(text + 1);
}

/* Steps over the const, volatile, & and && that may follow a method's parameters. */
static const char *skip_qualifiers(const char *text)
{
	for (const char *rest;; text = rest) {
		rest = after_word(text, " const") ?: after_word(text, " volatile");
		rest = rest ?: after_prefix(text, " &&") ?: after_prefix(text, " &");
		if (!rest)
			return text;
	}
}

const char *find_sign(const char *text, const char *signs)
{
	const char *start = text;
	size_t depth = 0;

	while (*text) {
		const char *rest = after_word(text, "operator");

		if (rest && (text == start || text[-1] == ':'))
			text = skip_operator(rest);
		else if ((*text == '\\' && text[1]) || after_prefix(text, "::") ||
			 after_prefix(text, "->"))
			text += 2;
		else if (!depth && strchr(signs, *text))
			break;
		else {
			depth += !!strchr("(<[{", *text);
			depth -= depth && strchr(")>]}", *text);
			text = *text == ')' ? skip_qualifiers(text + 1) : text + 1;
		}
	}
	return text;
}

const char *unescape(struct arena *arena, const char *start, const char *end)
{
	TEXT(text, arena);

	for (; start < end; start++) {
		/* A glob's own escapes are for the matcher. */
		if (*start == '\\' && start + 1 < end && !strchr("*?[]", start[1]))
			start++;
		text_add_char(&text, *start);
	}
	return text_string(&text);
}

bool parse_line_number(const char **text, unsigned int *line)
{
	unsigned long number;
	char *end;

	if (!is_digit(**text))
		return false;
	number = strtoul(*text, &end, 10);
	*text = end;
	*line = number;
	return number <= INT_MAX / 2;
}

const char *past_column(const char *text)
{
	const char *rest = text + 1;

	if (*text != ':')
		return text;
	rest += strspn(rest, "0123456789");
	rest += rest > text + 1 && *rest == ':';
	return *rest ? text : rest;
}

/* A marker starts with '%', or is written sdt_PROVIDER:NAME. But sdt_f:3 is a function's line. */
static bool is_marker(const char *text)
{
	const char *colon = find_sign(text, ":;+@%");

	return *text == '%' || (after_prefix(text, "sdt_") && *colon == ':' && !is_digit(colon[1]));
}

static err_t parse_marker(struct arena *arena, const char *text, struct point *point)
{
	const char *start = text + (*text == '%'), *end = strchrnul(start, '@');
	const char *colon = memchr(start, ':', end - start);

	point->kind = POINT_MARKER;
	if (colon)
		point->provider = text_slice(arena, start, colon - start);
	start = colon ? colon + 1 : start;
	point->name = text_slice(arena, start, end - start);
	point->qualifier = *end ? end + 1 : NULL;
	if (strpbrk(point->name, "%+;:"))
		return syntax_error("a marker takes no offset, line or %%return: '%s'", text);
	if (!*point->name || equal(point->provider, "") || equal(point->qualifier, ""))
		return syntax_error("'%s' is not a marker: write %%PROVIDER:NAME", text);
	return NULL;
}

/*
 * Parses %return, %return(N), or after a number %addr or %offset. Like the other parsers of a
 * suffix, it is called with *text at the sign, and leaves it after the suffix.
 */
static err_t parse_percent(struct arena *arena, const char **text, struct point *point)
{
	const char *word = text_slice(arena, *text + 1, word_length(*text + 1));
	bool is_address = point->kind == POINT_ADDRESS && !point->address_kind;

	*text += 1 + strlen(word);
	if (is_address && (equal(word, "addr") || equal(word, "offset"))) {
		point->address_kind = equal(word, "addr") ? ADDRESS_VIRTUAL : ADDRESS_OFFSET;
		return NULL;
	}
	if (!equal(word, "return") || point->is_return)
		return syntax_error("'%%%s' is not expected in '%s'; %%return is", word,
				    point->text);
	point->is_return = true;
	if (**text != '(')
		return NULL;
	++*text;
	if (!parse_line_number(text, &point->maxactive) || **text != ')' || !point->maxactive ||
	    point->maxactive > MOST_MAXACTIVE)
		return syntax_error("maxactive is written %%return(N), with N from 1 to %d",
				    MOST_MAXACTIVE);
	++*text;
	return NULL;
}

static err_t parse_qualifier(struct arena *arena, const char **text, struct point *point)
{
	const char *start = *text + 1, *end;

	if (point->qualifier)
		return syntax_error("'%s' has more than one '@'", point->text);
	if (*start == '@') {
		point->is_version = point->is_default_version = true;
		start++;
	}
	/* A '+' that starts no number belongs to the name of a file, such as a.c++. */
	for (end = find_sign(start, ":;+@%"); *end == '+' && !is_digit(end[1]);)
		end = find_sign(end + 1, ":;+@%");
	if (end == start)
		return syntax_error("'@' needs a version or a source file after it in '%s'",
				    point->text);
	point->qualifier = unescape(arena, start, end);
	*text = end;
	return NULL;
}

static err_t parse_offset(struct arena *arena, const char **text, struct point *point)
{
	const char *digits = text_slice(arena, *text + 1, word_length(*text + 1));

	if (point->has_offset || point->kind == POINT_ADDRESS ||
	    !parse_number(digits, &point->number))
		return syntax_error("'+' needs one offset, after a function, in '%s'", point->text);
	point->has_offset = true;
	*text += 1 + strlen(digits);
	return NULL;
}

static err_t parse_suffix(struct arena *arena, const char **text, struct point *point)
{
	switch (**text) {
	case '%':
		return parse_percent(arena, text, point);
	case '@':
		return parse_qualifier(arena, text, point);
	case '+':
		return parse_offset(arena, text, point);
	case ';':
		point->pattern = *text + 1;
		*text += strlen(*text);
		return *point->pattern ? NULL : syntax_error("';' needs a pattern after it");
	case ':':
		++*text;
		if (point->has_line || !parse_line_number(text, &point->line))
			return syntax_error("':' needs one line number after it in '%s'",
					    point->text);
		point->has_line = true;
		if (point->kind == POINT_FILE)
			*text = past_column(*text);
		return NULL;
	default:
		return syntax_error("'%s' is not expected in '%s'", *text, point->text);
	}
}

/*
 * perf wants a symbol's version written as f\@V or f\@\@V. This rewrites those as f@V and f@@V, and
 * records that V is a version and not a source file.
 */
static const char *unescape_version(struct arena *arena, const char *text, struct point *point)
{
	const char *escape = strstr(text, "\\@"), *rest;

	/* In a pattern or in a file's name, \@ is only a literal '@'. */
	if (!escape || find_sign(text, ";") < escape || find_sign(text, "@") + 1 < escape ||
	    *text == '@')
		return text;
	point->is_version = true;
	rest = escape + 2;
	return text_format(arena, "%.*s@%s", (int)(escape - text), text,
			   rest + !!after_prefix(rest, "\\@"));
}

bool names_a_file(const char *text)
{
	const char *end = find_sign(text, ":;@%");

	return (*end == ':' || *end == ';') && memchr(text, '.', end - text) &&
	       !memchr(text, '(', end - text) && !memmem(text, end - text, "::", 2);
}

/*
 * Applies perf's ways to say what a name is, whatever it looks like: FUNC@* is a function, and
 * @FILE with no name before it is a file.
 */
static err_t settle_qualifier(struct point *point)
{
	if (equal(point->qualifier, "*") && !point->is_version && point->kind == POINT_FUNCTION)
		point->qualifier = NULL;
	if (*point->name)
		return NULL;
	if (!point->qualifier || point->is_version || (!point->has_line && !point->pattern))
		return syntax_error("'%s' names no function, line or marker", point->text);
	point->kind = POINT_FILE;
	point->name = point->qualifier;
	point->qualifier = NULL;
	return NULL;
}

err_t parse_point(struct arena *arena, const char *text, struct point *point)
{
	const char *end;

	*point = (struct point){ .text = text };
	if (is_marker(text))
		return parse_marker(arena, text, point);
	text = unescape_version(arena, text, point);
	point->kind = names_a_file(text) ? POINT_FILE : POINT_FUNCTION;
	end = find_sign(text, point->kind == POINT_FILE ? ":;" : ":;+@%");
	point->name = unescape(arena, text, end);
	if (!*point->name && *end != '@')
		return syntax_error("'%s' names no function, line or marker", point->text);
	if (point->kind == POINT_FUNCTION && !strncasecmp(point->name, "0x", 2)) {
		point->kind = POINT_ADDRESS;
		if (!parse_number(point->name, &point->number))
			return syntax_error("'%s' is not an address", point->name);
	}
	while (*end)
		TRY(parse_suffix(arena, &end, point));
	TRY(settle_qualifier(point));
	if (point->has_offset + point->has_line + !!point->pattern + point->is_return > 1)
		return syntax_error(
			"an offset, a line, a pattern and %%return exclude each other: '%s'",
			point->text);
	if (point->kind == POINT_ADDRESS && (point->has_line || point->pattern || point->qualifier))
		return syntax_error("an address takes no line, pattern or '@': '%s'", point->text);
	if (point->kind == POINT_FILE && point->qualifier)
		return syntax_error("a source file takes no '@': '%s'", point->text);
	return NULL;
}
