/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says why probes had no hits, where that can be known. */
#pragma once

#include "model/probed_file.h"
#include "program/process.h"

/* A uprobe in a file that had no hits. */
struct silent_probe {
	const char *text;			      /* as it was typed */
	const char *asked_point;		      /* its place; NULL if a wildcard found it */
	struct VEC(const struct probed_file *) files; /* at least one */
};

struct silence {
	const struct context *context;
	struct VEC(struct silent_probe) probes;
	const struct mappings *mapped; /* as tasks_mapped_files() gives them */
	pid_t pid;		       /* that was followed, or 0 for all */
	bool had_no_hits;
};

void explain_silence(const struct silence *silence);
