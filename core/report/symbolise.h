/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turns the addresses in hits into function names, going by what the task had mapped at the time,
 * or by kallsyms for the kernel's.
 */
#pragma once

#include "engine/tasks.h"
#include "program/kernel.h"

struct symboliser {
	const struct context *context;
	struct kernel *kernel;
	struct tasks *tasks;
	const struct task *task; /* whose hit is being printed */
	struct map programs;	 /* the files opened so far, by build id or by inode and path */
	struct map names;	 /* the name to show, by the address of its struct symbol */
};

/*
 * The name_address of a struct value_style, with a symboliser as @data. An address that is in a
 * file but in no known function is named as the file and a link address.
 */
bool symbolise(uint64_t address, uint64_t within, struct text *name, void *data);
