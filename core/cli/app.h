/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The state of one run of the command, the actions that work on it, and the helpers that they print
 * with. Only core/cli includes this.
 */
#pragma once

#include <stdio.h>

#include "base/escape.h"
#include "base/json.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/signals.h"

/* A target that is open already, with the name and pid that it was asked for by. */
struct opened_target {
	struct target_name name;
	pid_t pid;
	struct sdtprobe_target *target;
};

struct app {
	const struct front_end *front_end;
	struct arena *arena;
	struct options options;
	struct sdtprobe *session;
	struct VEC(struct opened_target) targets;
	struct sdtprobe_target *recording; /* of -i, which is then the only target */
	struct text line;		   /* the line of output that put() is building */
	int status; /* the exit status, which a trace takes from its command */
	/* If memory runs out after an add or a delete, the user must still learn of the change. */
	bool has_changed_kernel;
};

/* Opens the target for @name and @pid, or gives the one that an earlier call opened. */
err_t open_target(struct app *app, struct target_name name, pid_t pid,
		  struct sdtprobe_target **target);
/* Resolves all the probes of the command line, each in its own target, into a new plan. */
err_t make_plan(struct app *app, enum sdtprobe_purpose purpose, struct sdtprobe_plan **plan);

/* Has the front end open a trace.dat, if it can. */
err_t open_trace_file(struct app *app, const char *path, struct trace_file *file);

/* The actions, which cli.c picks from by enum action. run_trace() serves every trace. */
err_t run_add(struct app *app);
err_t run_define(struct app *app);
err_t run_delete(struct app *app);
err_t run_list(struct app *app);
err_t run_functions(struct app *app);
err_t run_markers(struct app *app);
err_t run_lines(struct app *app);
err_t run_variables(struct app *app);
err_t run_features(struct app *app);
err_t run_trace(struct app *app);
err_t run_report(struct app *app);

/* Appends to app->line, and escapes whatever a terminal should not be sent. */
void put(struct app *app, const char *format, ...) PRINTF_LIKE(2);
/*
 * Writes @text, unless a signal has asked us to stop and a write to @stream has failed. Its reader
 * has then probably stalled, and another write would block again.
 */
void write_unless_stalled(FILE *stream, const struct text *text);
/* Writes app->line and a newline to @stream, and empties app->line. */
void end_line(struct app *app, FILE *stream);
/* Prints an escaped line on standard error, unless -q was given. */
void tell(struct app *app, const char *format, ...) PRINTF_LIKE(2);
