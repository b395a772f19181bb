// SPDX-License-Identifier: LGPL-2.1-or-later
/* Globs, and conditions as they are parsed. */
#include <fnmatch.h>

#include "model/glob.h"
#include "syntax/event_list.h"
#include "syntax/probe.h"
#include "unit.h"

static enum answer match(const char *pattern, const char *text, size_t size, bool is_cut)
{
	struct glob glob = glob_compile(arena, pattern);

	return glob_match(&glob, (struct bytes){ (const uint8_t *)text, size }, is_cut);
}

static const char *random_text(const char *const *pieces, size_t count)
{
	TEXT(text, arena);

	for (uint64_t length = next_random() % 7; length--;)
		text_add(&text, pieces[next_random() % count]);
	return text_string(&text);
}

static void globs_match_as_fnmatch_does_and_never_guess(void)
{
	static const char *const steps[] = {
		"a", "b", "*", "*", "?", "[a-b]", "[!a]", "[]a]", "\\*"
	};
	static const char *const letters[] = { "a", "a", "b", "c", "*", "]" };
	unsigned int matches = 0, decided_early = 0;

	for (int round = 0; round < 20000; round++) {
		const char *pattern = random_text(steps, ARRAY_SIZE(steps));
		const char *text = random_text(letters, ARRAY_SIZE(letters));
		enum answer truth = !fnmatch(pattern, text, 0);
		enum answer early = match(pattern, text, strlen(text) / 2, true);

		REQUIRE(match(pattern, text, strlen(text), false) == truth);
		REQUIRE(early == truth || early == ANSWER_UNKNOWN);
		matches += truth;
		decided_early += early == truth;
	}
	CU_ASSERT(matches > 2000 && decided_early > 2000);
}

static void quoted_text_matches_only_itself(void)
{
	const char *pattern = glob_quote(arena, (struct bytes){ (const uint8_t *)"[*\0\\0", 5 });

	CU_ASSERT(match(pattern, "[*\0\\0", 5, false) == ANSWER_YES);
	CU_ASSERT(match(pattern, "[x\0\\0", 5, false) == ANSWER_NO);
	CU_ASSERT(match(pattern, "[*0\\0", 5, false) == ANSWER_NO);
}

static void the_word_if_ends_the_values(void)
{
	static const struct {
		const char *text, *values, *condition;
	} cases[] = {
		{ "f a if b > 1", "a", "b > 1" },
		{ "f if(b)", NULL, "(b)" },
		{ "f %return\tif\t!$retval ", NULL, "!$retval" },
		{ "f iface if=x ifs", "iface if=x ifs", NULL },
		{ "f (a * b) if s == \"x if \\\" y\"", "(a * b)", "s == \"x if \\\" y\"" },
	};
	struct probe_spec probe;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_OK(parse_probe(arena, cases[i].text, &probe));
		expect_text(probe.requests_text, cases[i].values);
		expect_text(probe.condition ? probe.condition->text : NULL, cases[i].condition);
	}
	CU_ASSERT(failed(parse_probe(arena, "f a if", &probe)));
	CU_ASSERT(failed(parse_probe(arena, "f if a = 1", &probe)));
	CU_ASSERT(failed(parse_probe(arena, "f (a ~ b)", &probe)));
}

static void each_event_has_its_own_condition(void)
{
	struct event_choices choices;

	ASSERT_OK(parse_event_list(arena, "a:*,b | c if s == \",\" , d", &choices));
	REQUIRE(choices.count == 3 && choices.at[1].asked.condition);
	expect_text(choices.at[1].filter, "b | c");
	expect_text(choices.at[1].asked.condition->text, "s == \",\"");
	expect_text(choices.at[2].filter, "d");
	CU_ASSERT(!choices.at[0].asked.condition && !choices.at[2].asked.condition);
}

static void values_follow_a_whole_filter(void)
{
	struct event_choices choices;

	ASSERT_OK(parse_event_list(arena, "a & !b n (c == ',') if n, (d | e) $comm,f ", &choices));
	REQUIRE(choices.count == 3 && choices.at[0].asked.condition);
	expect_text(choices.at[0].filter, "a & !b");
	expect_text(choices.at[0].asked.requests_text, "n (c == ',')");
	expect_text(choices.at[1].filter, "(d | e)");
	expect_text(choices.at[1].asked.requests_text, "$comm");
	expect_text(choices.at[2].filter, "f");
	CU_ASSERT(!choices.at[2].asked.requests.count);
	CU_ASSERT(failed(parse_event_list(arena, "a:b c:d", &choices)));
}

SUITE(conditions, TEST(globs_match_as_fnmatch_does_and_never_guess),
      TEST(quoted_text_matches_only_itself), TEST(the_word_if_ends_the_values),
      TEST(each_event_has_its_own_condition), TEST(values_follow_a_whole_filter));
