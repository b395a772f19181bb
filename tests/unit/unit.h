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

extern CU_TestInfo base_tests[], spec_tests[], arch_tests[], name_tests[], record_tests[],
	oracle_tests[], run_tests[];

/* The same numbers on every run. */
uint64_t next_random(void);
