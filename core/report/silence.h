/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside trace/: says why probes had no hits, where that can be known. */
#pragma once

#include "model/event.h"
#include "program/process.h"

struct silence {
	const struct context *context;
	struct events events;	       /* the uprobes, but for those in a file that had hits */
	const struct mappings *mapped; /* as tasks_mapped_files() gives them */
	pid_t pid;		       /* that was followed, or 0 for all */
	bool had_no_hits;
};

void explain_silence(const struct silence *silence);
