/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names the addresses in hits, by what the task had mapped at the time. */
#pragma once

#include "engine/tasks.h"
#include "program/kernel.h"

struct symboliser {
	const struct context *context;
	struct kernel *kernel;
	struct tasks *tasks;
	const struct task *task; /* whose hit is being printed */
	struct map programs;	 /* by build id or path */
	struct map names;	 /* by symbol */
};

/* For struct value_style, with a symboliser as @data. */
bool symbolise(uint64_t address, uint64_t within, struct text *name, void *data);
