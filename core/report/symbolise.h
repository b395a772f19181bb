/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside trace/: names the addresses in hits. */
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
