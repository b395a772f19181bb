// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * unit-tests [FILE...]: runs in the fixtures' folder; with files, only compares
 * with the oracles.
 */
#include <CUnit/Basic.h>

#include "unit.h"

struct arena *arena;
struct context context;
char **given_files;

static uint64_t random_state;

uint64_t next_random(void)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return random_state >> 33;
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

int main(int argc, char **argv)
{
	CU_SuiteInfo suites[] = {
		{ "oracles", NULL, NULL, set_up, tear_down, oracle_tests },
		{ argc > 1 ? NULL : "base", NULL, NULL, set_up, tear_down, base_tests },
		{ "spec", NULL, NULL, set_up, tear_down, spec_tests },
		{ "arch", NULL, NULL, set_up, tear_down, arch_tests },
		{ "names", NULL, NULL, set_up, tear_down, name_tests },
		{ "records", NULL, NULL, set_up, tear_down, record_tests },
		CU_SUITE_INFO_NULL,
	};
	unsigned int failures;

	given_files = argc > 1 ? argv + 1 : NULL;
	if (CU_initialize_registry() || CU_register_suites(suites))
		return 1;
	CU_basic_run_tests();
	failures = CU_get_number_of_failures();
	CU_cleanup_registry();
	return !!failures;
}
