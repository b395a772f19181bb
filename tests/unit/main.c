// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * unit-tests [-t WORD]... [FILE...]: runs the tests whose SUITE/NAME holds a word, or all.
 * The comparison with libdw reads the files, or else the fixtures in the current folder.
 */
#include <CUnit/Basic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "unit.h"

struct arena *arena;
struct context context;
char **given_files;
const struct suite *all_suites;

static uint64_t random_state;

uint64_t next_random(void)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return random_state >> 33;
}

uint64_t next_random_word(void)
{
	uint64_t word = next_random() << 33;

	word ^= next_random();
	switch (next_random() % 4) {
	case 0:
		return word % 70;
	case 1:
		return low_bits(UINT64_MAX, word % 65);
	case 2:
		return -(word % 300);
	default:
		return word;
	}
}

void expect_text(const char *found, const char *wanted)
{
	if (!equal(found, wanted))
		printf("found %s\nwanted %s\n", found ?: "NULL", wanted ?: "NULL");
	CU_ASSERT(equal(found, wanted));
}

static void set_up(void)
{
	arena = arena_new();
	context = (struct context){ .arena = arena };
	random_state = 1;
}

static void tear_down(void)
{
	arena_free(arena);
}

/* Returns how many tests it registered. */
static size_t register_suite(const char *name, const CU_TestInfo *tests,
			     const struct strings *words)
{
	CU_pSuite suite = NULL;
	size_t count = 0;

	for (; tests->pName; tests++) {
		char full_name[128];

		snprintf(full_name, sizeof(full_name), "%s/%s", name, tests->pName);
		if (words->count && !vec_find(word, words, strstr(full_name, *word)))
			continue;
		suite = suite
				?: CU_add_suite_with_setup_and_teardown(name, NULL, NULL, set_up,
									tear_down);
		CU_add_test(suite, tests->pName, tests->pTestFunc);
		count++;
	}
	return count;
}

int main(int argc, char **argv)
{
	SCOPED_ARENA(own, arena_new());
	struct strings words = {};
	unsigned int failures;
	size_t count = 0;

	for (int option; (option = getopt(argc, argv, "t:")) != -1;) {
		if (option != 't')
			return 2;
		vec_push(own, &words, optarg);
	}
	given_files = optind < argc ? argv + optind : NULL;
	CU_set_error_action(CUEA_ABORT);
	CU_initialize_registry();
	for (const struct suite *suite = all_suites; suite; suite = suite->next)
		count += register_suite(suite->name, suite->tests, &words);
	if (count)
		CU_basic_run_tests();
	else
		fprintf(stderr, "no unit test's name holds '%s'\n",
			strings_join(own, &words, "' or '", SIZE_MAX));
	failures = CU_get_number_of_failures();
	CU_cleanup_registry();
	return failures || !count;
}
