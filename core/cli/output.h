/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: where a trace goes. A reader that has stalled must not keep a signal waiting. */
#pragma once

#include "cli/app.h"

struct output {
	struct text text;
	int fd;
	bool may_block;
	uint64_t unwritten; /* lines */
	int problem;	    /* an errno; after one, nothing more is written */
};

/* Refuses to let -o overwrite @input. */
err_t output_spare(const struct app *app, const char *input);
err_t output_open(struct app *app, struct output *output);
void output_flush(struct output *output);

/* Counts, latencies and losses, after a trace or for a trace.dat. The tally may be NULL. */
err_t print_summary(struct app *app, struct output *output, const struct recording *recording);
