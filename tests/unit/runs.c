// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which lines of a source text run as often as another. */
#include "resolve/place/straight_runs.h"
#include "unit.h"

/* The line that is asked about starts with a tab, and | ends a line. */
static const char *run_in(const char *source)
{
	struct line_numbers run;
	struct strings lines = {};
	unsigned int asked = 0;
	TEXT(numbers, arena);

	for (const char *end; (end = strchr(source, '|')); source = end + 1) {
		vec_push(arena, &lines, text_slice(arena, source, end - source));
		asked = *source == '\t' ? lines.count : asked;
	}
	run = straight_run_around(arena, &lines, asked);
	vec_each(line, &run)
		text_addf(&numbers, "%u ", *line);
	return text_string(&numbers);
}

static void later_statements_come_before_earlier_ones(void)
{
	CU_ASSERT_STRING_EQUAL(run_in("{|a();|b();|\tn = 0;|c();|if (n) d();|e();|}|"), "5 6 3 2 ");
	CU_ASSERT_STRING_EQUAL(run_in("{|a();|\treturn n;|b();|}|"), "2 ");
	CU_ASSERT_STRING_EQUAL(run_in("{|case 1:|\tn = 0;|f(n,|  1);|"), "4 ");
}

static void comments_and_literals_are_no_code(void)
{
	CU_ASSERT_STRING_EQUAL(run_in("{|\tn = 0; // if|/* x;|y; */||f(\"} (if\", '\\'');|g();|"),
			       "6 7 ");
	CU_ASSERT_STRING_EQUAL(run_in("{|a();|/*|\tn = 0;|*/|b();|"), "");
	CU_ASSERT_STRING_EQUAL(run_in("{|a();|\t|b();|"), "");
}

static void control_flow_ends_a_run(void)
{
	static const char *const sources[] = {
		"{|a();|if (x)|\tn = 0;|b();|",
		"{|if (x) a();|else|\tn = 0;|b();|",
		"{|if (x)|a();|\tn = 0;|out:|b();|",
		"{|\tn = 0;|case 2: b();|",
		"{|\tn = 0;|default:|b();|",
		"{|\tn = 0;|CASE(2): b();|",
		"{|a(); again: b();|\tn = 0;|}|",
		"{|\tn = 0;|}|b();|",
		"{|\tn = 0;|while (x)|b();|",
		"{|\tn = 0;|do {|b();|",
		"{|for (a();|\tn;|b())|",
		"{|n = x ? y :|\tz;|b();|",
		"{|n = x ?|y :|\tz;|b();|",
		"{|a();|#if 0|\tn = 0;|#endif|b();|",
		"#define M \\|a(); \\|\tn = 0;|b();|",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		CU_ASSERT_STRING_EQUAL(run_in(sources[i]), "");
}

SUITE(runs, TEST(later_statements_come_before_earlier_ones),
      TEST(comments_and_literals_are_no_code), TEST(control_flow_ends_a_run));
