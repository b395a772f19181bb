/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output of a trace or a report: standard output, or the file of -o. */
#pragma once

#include "cli/app.h"

struct output {
	struct text text; /* append here, then call output_flush() */
	int fd;
	bool may_block;	    /* it is a pipe, a socket or a terminal */
	uint64_t unwritten; /* how many lines were dropped after a problem */
	int problem;	    /* an errno or 0; after an error, nothing more is written */
};

/* Fails if -o names the same file as @input, which may be NULL. Call it before output_open(). */
err_t output_refuse_overwrite(const struct app *app, const char *input);
/* Creates or truncates the file of -o, or else uses standard output. */
err_t output_open(struct app *app, struct output *output);
/* Writes output->text and empties it. A failure is left in output->problem. */
void output_flush(struct output *output);

/*
 * Prints the counts, latencies and losses of @recording. Fails if any of the output could not be
 * written, unless that is because its reader left or stalled.
 */
err_t print_summary(struct app *app, struct output *output, const struct recording *recording);
