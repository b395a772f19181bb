/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a program is started, as far as that decides which files it runs. */
#pragma once

#include "program/elf/binary.h"

struct launch {
	const struct context *context;
	int root;
	const char *program_name; /* as it was started, before links are followed; or NULL */
	const char *folder;	  /* the working one, absolute; NULL if it is ours */
	const char *path, *library_path, *preload; /* PATH, LD_LIBRARY_PATH, LD_PRELOAD; or NULL */
};

/* As a child of this process would be. */
struct launch launch_from_here(const struct context *context);
/* Takes in one NAME=VALUE of an environment. */
void launch_set_variable(struct launch *launch, const char *assignment);
/* @path, made independent of the working folder if that is not ours. */
const char *launch_path(const struct launch *launch, const char *path);

/* The path of a command on PATH, or NULL. */
const char *find_command(const struct launch *launch, const char *name);
/*
 * The program that the command line @words comes to, past #! lines and wrappers such as
 * env(1), which may change @launch on the way.
 */
err_t launch_program(struct launch *launch, const char *const *words, struct binary **program);
