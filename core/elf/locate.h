/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds commands and libraries as the shell and the loader would, within a root folder. */
#pragma once

#include "elf/binary.h"

struct binaries VEC(struct binary *);

/* The path of a command on PATH, or NULL. */
const char *find_command(const struct context *context, int root, const char *name);
/* A path; else the file in the current folder, a command on PATH, or a library. */
err_t locate_binary(const struct context *context, int root, const char *name,
		    struct binary **binary);
/* Whether the library file @file_name is what @name stands for: libc, libc.so.6, ssl. */
bool library_is_called(const char *file_name, const char *name);
/* The libraries that @binary needs, directly or not, in the order in which they are searched. */
struct binaries locate_needed(const struct binary *binary);
