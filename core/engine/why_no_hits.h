/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* After a trace, says why probes had no hits, where that can be known. */
#pragma once

#include "model/probed_file.h"
#include "program/process.h"

/* A probe on a program or library that had no hits. */
struct silent_probe {
	const char *text;			      /* as it was typed */
	const char *asked_point;		      /* its place; NULL if a wildcard found it */
	struct VEC(const struct probed_file *) files; /* at least one */
};

struct silence {
	const struct context *context;
	struct VEC(struct silent_probe) probes;
	const struct mappings *mapped; /* by the traced tasks, from tasks_mapped_files() */
	pid_t pid;		       /* the process that was followed, or 0 for all */
	bool had_no_hits;	       /* no other probe had a hit either */
};

/* Gives at most one message for each probed file, and none if there is nothing useful to say. */
void explain_silence(const struct silence *silence);
