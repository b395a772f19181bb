/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <CUnit/CUnit.h>

#include "base/context.h"
#include "base/error.h"

/* Fresh for each test. */
extern struct arena *arena;
extern struct context context;

/* Files named on the command line, for the suites that compare with an oracle. */
extern char **given_files;

#define TEST(function)              \
	{                           \
#function, function \
	}
#define ASSERT_OK(call) CU_ASSERT_FATAL(!failed(call))

/* CU_ASSERT_FATAL(), in a form from which the static analyzer can tell that the test ends. */
#define REQUIRE(condition)                        \
	do {                                      \
		if (!(condition)) {               \
			CU_FAIL_FATAL(condition); \
			abort();                  \
		}                                 \
	} while (0)

/* Unlike CU_ASSERT_STRING_EQUAL(), it shows both. Either may be NULL. */
void expect_text(const char *found, const char *wanted);

struct suite {
	const char *name;
	const CU_TestInfo *tests;
	const struct suite *next;
};

extern const struct suite *all_suites;

/* Ends each file of tests: SUITE(name, TEST(a), TEST(b)); */
#define SUITE(suite_name, ...)                                                     \
	static const CU_TestInfo own_tests[] = { __VA_ARGS__, CU_TEST_INFO_NULL }; \
	static struct suite own_suite;                                             \
	__attribute__((constructor)) static void add_suite(void)                   \
	{                                                                          \
		own_suite = (struct suite){ #suite_name, own_tests, all_suites };  \
		all_suites = &own_suite;                                           \
	}                                                                          \
	static struct suite own_suite

/* The same numbers on every run. */
uint64_t next_random(void);
/* Likewise, but all 64 bits, and often near a power of two or 0. */
uint64_t next_random_word(void);
