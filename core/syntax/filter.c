// SPDX-License-Identifier: LGPL-2.1-or-later
#include "syntax/filter.h"

#include "base/match.h"
#include "syntax/probe.h"

#define DEEPEST_FILTER 64
#define LONGEST_FILTER ((size_t)1 << 20)

struct filter {
	char sign; /* ! & |, or 0 for a glob */
	const char *glob;
	struct VEC(const struct filter *) operands;
};

struct parser {
	struct arena *arena;
	const char *at;
	unsigned int depth; /* the next character to read */
	bool is_too_deep;
};

static const struct filter *parse_joined(struct parser *parser, char sign);

/* Skips blanks, and consumes @c if it comes next. With '\0' it tests for the end of the text. */
static bool take(struct parser *parser, char c)
{
	while (is_blank(*parser->at))
		parser->at++;
	if (*parser->at != c)
		return false;
	parser->at += !!c;
	return true;
}

/* A glob ends at a blank or an operator, unless that is escaped or within [...]. */
static const struct filter *parse_glob(struct parser *parser)
{
	const char *start = parser->at, *end = start;

	while (*end && !is_blank(*end) && !strchr("&|!()", *end)) {
		const char *close = *end == '[' ? strchr(end, ']') : NULL;

		end = close ? close + 1 : end + (*end == '\\' && end[1] ? 2 : 1);
	}
	parser->at = end;
	if (end == start)
		return NULL;
	return arena_make(parser->arena, struct filter,
			  .glob = text_slice(parser->arena, start, end - start));
}

/* Parses a negation, a filter in parentheses or a glob. NULL if it is malformed. */
static const struct filter *parse_operand(struct parser *parser)
{
	const struct filter *filter;

	parser->is_too_deep = ++parser->depth > DEEPEST_FILTER;
	if (parser->is_too_deep)
		return NULL;
	if (take(parser, '!')) {
		struct filter *negation = arena_make(parser->arena, struct filter, .sign = '!');

		filter = parse_operand(parser);
		vec_push(parser->arena, &negation->operands, filter);
		filter = filter ? negation : NULL;
	} else if (take(parser, '(')) {
		filter = parse_joined(parser, '|');
		filter = take(parser, ')') ? filter : NULL;
	} else {
		filter = parse_glob(parser);
	}
	parser->depth--;
	return filter;
}

/* Parses operands that are joined by @sign. Those of '|' may in turn be joined by '&'. */
static const struct filter *parse_joined(struct parser *parser, char sign)
{
	struct filter *joined = arena_make(parser->arena, struct filter, .sign = sign);

	do {
		const struct filter *operand =
			sign == '|' ? parse_joined(parser, '&') : parse_operand(parser);

		if (!operand)
			return NULL;
		vec_push(parser->arena, &joined->operands, operand);
	} while (take(parser, sign));
	return joined->operands.count == 1 ? joined->operands.at[0] : joined;
}

err_t parse_filter(struct arena *arena, const char *text, const struct filter **filter)
{
	struct parser parser = { .arena = arena, .at = text };

	if (strlen(text) > LONGEST_FILTER)
		return syntax_error("the filter is longer than %zu bytes", LONGEST_FILTER);
	*filter = parse_joined(&parser, '|');
	if (*filter && take(&parser, '\0'))
		return NULL;
	if (parser.is_too_deep)
		return syntax_error("the filter is nested more than %d deep", DEEPEST_FILTER);
	return with_hint(syntax_error("the filter '%.200s' is malformed at %s%.40s%s", text,
				      *parser.at ? "'" : "its end", parser.at,
				      *parser.at ? "'" : ""),
			 "a filter is globs joined by ! & | and parentheses");
}

const char *end_of_filter(struct arena *arena, const char *text)
{
	struct parser parser = { .arena = arena, .at = text };

	return parse_joined(&parser, '|') && is_blank(parser.at[-1]) ? parser.at
								     : strchr(text, '\0');
}

bool filter_passes_any(const struct filter *filter, const char *const *names)
{
	if (!filter)
		return true;
	switch (filter->sign) {
	case '!':
		return !filter_passes_any(filter->operands.at[0], names);
	case '&':
		return !vec_find(each, &filter->operands, !filter_passes_any(*each, names));
	case '|':
		return vec_find(each, &filter->operands, filter_passes_any(*each, names));
	default:
		while (*names && !glob_matches(filter->glob, *names))
			names++;
		return *names;
	}
}
