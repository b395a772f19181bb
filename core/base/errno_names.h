/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of errors, which are macros, and so are in no debug information. */
#pragma once

#include <stdint.h>

/* "ENOENT" for -2, as the kernel returns it; NULL for a number that is no error. */
const char *errno_name(int64_t number);
/* 2 for "ENOENT"; 0 for any other word. */
int errno_named(const char *name);
