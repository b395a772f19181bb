/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output of a trace or a report: standard output, or the file of -o. */
#pragma once

#include "cli/app.h"

struct output {
	struct text text; /* append here, then call output_flush() */
	int fd;
	bool may_block; /* it is a pipe, a socket or a terminal */
	int problem;	/* an errno or 0; after an error, nothing more is written */
};

/* Fails if -o names the same file as @input, which may be NULL. Call it before output_open(). */
err_t output_refuse_overwrite(const struct app *app, const char *input);
/* Creates or truncates the file of -o, or else uses standard output. */
err_t output_open(struct app *app, struct output *output);
/* Writes output->text and empties it. Returns how much was written; see output->problem. */
size_t output_flush(struct output *output);
/* Fails if something could not be written, unless that is because its reader left or stalled. */
err_t output_check(const struct output *output);
