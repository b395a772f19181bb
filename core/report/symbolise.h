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
	struct map targets;	 /* the files opened so far, by build id or by inode and path */
	struct map names;	 /* the name to show, by the address of its struct symbol */
};

/* A file that is open already. That saves reading it again, and it may have been deleted since. */
void symboliser_add_target(struct symboliser *symboliser, struct target *target);
/* The file that the task has at @address, and the link address there. NULL if it cannot be had. */
struct target *symboliser_target_at(struct symboliser *symboliser, uint64_t address,
				    vaddr_t *linked);
/* NULL if there is none, or if the kernel hides its addresses. */
const struct symbol *kernel_function_at(struct symboliser *symboliser, uint64_t address);
/* As shown_name(), and kept for the session. */
const char *symboliser_name(struct symboliser *symboliser, const struct symbol *symbol);

/*
 * The name_address of a struct value_style, with a symboliser as @data. An address that is in a
 * file but in no known function is named as the file and a link address.
 */
bool symbolise(uint64_t address, uint64_t within, struct text *name, void *data);
