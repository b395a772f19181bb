// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/glob.h"

static uint8_t take_byte(const char **pattern)
{
	const char *at = *pattern;
	bool is_escaped = *at == '\\' && at[1];

	*pattern += 1 + is_escaped;
	return is_escaped && at[1] == '0' ? 0 : at[is_escaped];
}

static void add_members(struct glob_step *step, unsigned int first, unsigned int last)
{
	for (unsigned int byte = first; byte <= last; byte++)
		step->members[byte / 8] |= 1 << byte % 8;
}

/* False if the bracket at *pattern is never closed, and so is a plain character. */
static bool take_class(const char **pattern, struct glob_step *result)
{
	bool is_negated = (*pattern)[1] == '!' || (*pattern)[1] == '^';
	const char *start = *pattern + 1 + is_negated, *at = start;
	struct glob_step step = { .kind = GLOB_BYTE };

	while (*at && (*at != ']' || at == start)) {
		uint8_t first = take_byte(&at), last = first;

		if (*at == '-' && at[1] && at[1] != ']') {
			at++;
			last = take_byte(&at);
		}
		add_members(&step, first, last);
	}
	if (!*at)
		return false;
	for (size_t i = 0; is_negated && i < sizeof(step.members); i++)
		step.members[i] ^= 0xff;
	*pattern = at + 1;
	*result = step;
	return true;
}

struct glob glob_compile(struct arena *arena, const char *pattern)
{
	struct glob glob = {};

	while (*pattern) {
		struct glob_step step = { .kind = *pattern == '*' ? GLOB_STAR : GLOB_BYTE };

		if (*pattern == '*') {
			pattern += strspn(pattern, "*");
		} else if (*pattern == '?') {
			add_members(&step, 0, UINT8_MAX);
			pattern++;
		} else if (*pattern != '[' || !take_class(&pattern, &step)) {
			uint8_t byte = take_byte(&pattern);

			add_members(&step, byte, byte);
		}
		vec_push(arena, &glob, step);
	}
	vec_push(arena, &glob, (struct glob_step){ .kind = GLOB_END });
	return glob;
}

const char *glob_quote(struct arena *arena, struct bytes text)
{
	TEXT(pattern, arena);

	for (size_t i = 0; i < text.size; i++) {
		if (strchr("*?[\\", text.at[i]))
			text_add_char(&pattern, '\\');
		text_add_char(&pattern, (char)(text.at[i] ?: '0'));
	}
	return text_string(&pattern);
}

/* At a mismatch the latest star takes one more byte, and the steps after it start again. */
enum answer glob_match(const struct glob *glob, struct bytes text, bool is_cut)
{
	const struct glob_step *step = glob->at, *after_star = NULL;
	size_t at = 0, star_end = 0;

	for (int moves = 0; moves < MOST_GLOB_MOVES; moves++) {
		if (step->kind == GLOB_STAR) {
			after_star = ++step;
			star_end = at;
		} else if (step->kind == GLOB_END && step == after_star) {
			return ANSWER_YES;
		} else if (at >= text.size) {
			return is_cut ? ANSWER_UNKNOWN : step->kind == GLOB_END;
		} else if (step->members[text.at[at] / 8] >> text.at[at] % 8 & 1) {
			step++;
			at++;
		} else if (after_star) {
			step = after_star;
			at = ++star_end;
		} else {
			return ANSWER_NO;
		}
	}
	return ANSWER_UNKNOWN;
}
