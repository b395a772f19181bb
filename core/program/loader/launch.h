/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Which program a command line ends up running, and in what surroundings.
 *
 * "env LD_LIBRARY_PATH=lib nice ./tool.py" runs Python, with libraries from lib. This is worked out
 * by reading files, and nothing is run.
 */
#pragma once

#include "program/elf/binary.h"

/* The parts of a process's surroundings that decide which files it runs and loads. */
struct launch {
	const struct context *context;
	int root;		  /* its root folder, as in base/file.h */
	const char *program_name; /* as it was started, before links are followed; or NULL */
	const char *folder;	  /* its working folder, absolute; NULL if that is ours */
	const char *path, *library_path, *preload; /* PATH, LD_LIBRARY_PATH, LD_PRELOAD; or NULL */
};

/* The surroundings that a child of this process would have. */
struct launch launch_from_here(const struct context *context);
/* Applies one NAME=VALUE of an environment. Variables other than those three are ignored. */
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
