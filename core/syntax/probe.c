// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Parses a whole probe, and the range of lines that -L takes. This file splits the text into its
 * parts: point.c parses the point, and value.c each value.
 */
#include "syntax/probe.h"

#include "base/text.h"
#include "syntax/point.h"

/* Refuses text that is too long, or has characters that only get there by accident. */
static err_t check_text(const char *text)
{
	static const char *const curly_quotes[] = { "\u2018", "\u2019", "\u201c", "\u201d" };

	if (strlen(text) > LONGEST_SPEC)
		return syntax_error("the text is longer than %d bytes", LONGEST_SPEC);
	for (const char *c = text; *c; c++)
		if (((unsigned char)*c < ' ' && !is_blank(*c)) || *c == 0x7f)
			return syntax_error("'%s' holds a control character", text);
	for (size_t i = 0; i < ARRAY_SIZE(curly_quotes); i++)
		if (strstr(text, curly_quotes[i]))
			return with_hint(syntax_error("'%s' holds a curly quote", text),
					 "a word processor puts those in the place of ' and \"");
	return NULL;
}

/* Parses [GROUP:]EVENT. The kernel allows a group to hold '-', which is checked here as '_'. */
static err_t parse_event_name(struct arena *arena, const char *name, struct probe_spec *probe)
{
	const char *colon = strchr(name, ':');

	probe->event = colon ? colon + 1 : name;
	if (colon) {
		char *group = text_slice(arena, name, colon - name);

		probe->group = text_copy(arena, group);
		for (char *dash = group; *dash && (dash = strchr(dash + 1, '-'));)
			*dash = '_';
		if (!is_identifier(group))
			return syntax_error("the group name '%s' is not an identifier",
					    probe->group);
	}
	if (!is_identifier(probe->event))
		return syntax_error("the event name '%s' is not a C identifier", probe->event);
	return NULL;
}

/*
 * A point ends at the first blank outside its name. A pattern is source text, whose brackets need
 * not balance, so there any blank that is not escaped ends it.
 */
static const char *end_of_point(const char *text)
{
	const char *end = find_sign(text, BLANKS ";");

	if (*end == ';')
		while (*end && !is_blank(*end))
			end += *end == '\\' && end[1] ? 2 : 1;
	return end;
}

err_t parse_requests(struct arena *arena, const struct strings *words, struct probe_spec *probe)
{
	probe->requests_text = words->count ? strings_join(arena, words, " ", SIZE_MAX) : NULL;
	vec_each(word, words) {
		struct request request;

		TRY(parse_request(arena, *word, &request));
		vec_push(arena, &probe->requests, request);
	}
	return NULL;
}

err_t parse_probe(struct arena *arena, const char *text, struct probe_spec *probe)
{
	const char *end, *equals, *point, *keyword;
	struct strings words;

	TRY(check_text(text));
	text += strspn(text, BLANKS);
	TRY(unquote_point(arena, &text));
	*probe = (struct probe_spec){ .text = text_copy(arena, text) };
	if (!*text)
		return syntax_error("the probe is empty");
	/* An '=' ends the event's name only if no blank or suffix comes before it. */
	equals = find_sign(text, BLANKS "=;@%+");
	if (*equals == '=') {
		TRY(parse_event_name(arena, text_slice(arena, text, equals - text), probe));
		text = equals + 1;
	}
	end = end_of_point(text);
	point = text_slice(arena, text, end - text);
	keyword = find_if(end);
	words = split_values(arena, text_slice(arena, end, keyword - end));
	/* Take "f %return" for "f%return". No register has that name, so it cannot be a value. */
	if (words.count &&
	    (equal(words.at[0], "%return") || after_prefix(words.at[0], "%return("))) {
		point = text_format(arena, "%s%s", point, *words.at++);
		words.count--;
	}
	TRY(parse_point(arena, point, &probe->point));
	TRY(parse_requests(arena, &words, probe));
	return *keyword ? parse_condition(arena, keyword + strlen("if"), &probe->condition) : NULL;
}

bool probe_has(const struct probe_spec *probe, bool (*test)(const struct request *request))
{
	return vec_find(request, &probe->requests, test(request)) ||
	       (probe->condition && test(probe->condition)) || (probe->sum && test(probe->sum)) ||
	       (probe->sample && test(probe->sample));
}

/* Parses N, N-M or N+COUNT. */
static err_t parse_span(const char *text, struct line_range *range)
{
	const char *rest = text;
	char sign;

	range->has_first = parse_line_number(&rest, &range->first);
	sign = *rest;
	if (range->has_first && (sign == '+' || sign == '-')) {
		rest++;
		range->has_last = parse_line_number(&rest, &range->last);
		if (!range->has_last || (sign == '+' && !range->last))
			rest = text;
		else if (sign == '+')
			range->last += range->first - 1;
	}
	if (range->has_first && !range->has_last)
		rest = past_column(rest);
	if (!range->has_first || *rest)
		return syntax_error("'%s' is not a range of lines: write N, N-M or N+COUNT", text);
	if (range->has_last && range->last < range->first)
		return syntax_error("the range '%s' ends before it starts", text);
	return NULL;
}

err_t parse_line_range(struct arena *arena, const char *text, struct line_range *range)
{
	const char *colon, *name;
	struct point *point = &range->point;
	bool is_after_at;

	TRY(check_text(text));
	TRY(unquote_point(arena, &text));
	*range = (struct line_range){};
	colon = find_sign(text, ":");
	if (*colon)
		TRY(parse_span(colon + 1, range));
	name = text_slice(arena, text, colon - text);
	is_after_at = *name == '@' && name[1] && !equal(name, "@*");
	if (is_after_at || names_a_file(text_format(arena, "%s:", name)) ||
	    (strchr(name, '/') && !strpbrk(name, "@(:"))) {
		*point = (struct point){ .kind = POINT_FILE,
					 .text = name,
					 .name = unescape(arena, text + is_after_at, colon) };
		return NULL;
	}
	TRY(parse_point(arena, name, point));
	if (point->kind != POINT_FUNCTION || point->has_offset || point->pattern ||
	    point->is_return)
		return syntax_error("'%s' is neither a function nor a source file", name);
	return NULL;
}
