/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: one run of the command, and how it prints. */
#pragma once

#include <stdio.h>

#include "base/escape.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/signals.h"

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
	struct text line; /* being built */
	int status;	  /* to exit with, if there is no error */
	bool has_changed_kernel;
};

err_t open_target(struct app *app, struct target_name name, pid_t pid,
		  struct sdtprobe_target **target);
err_t make_plan(struct app *app, enum sdtprobe_purpose purpose, struct sdtprobe_plan **plan);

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

/* Adds to app->line, with all of it made printable. */
void put(struct app *app, const char *format, ...) PRINTF_LIKE(2);
/* After a signal, nothing more goes to a stream whose reader has made a write give up. */
void write_unless_stalled(FILE *stream, const struct text *text);
/* Writes app->line and a newline. */
void end_line(struct app *app, FILE *stream);
/* A line on standard error, unless -q was given. */
void tell(struct app *app, const char *format, ...) PRINTF_LIKE(2);

/* Each adds one member to the JSON object or array that @text ends in. @key is NULL in an array. */
void json_open(struct text *text, const char *key, char bracket);
void json_text(struct text *text, const char *key, const char *value);
void json_number(struct text *text, const char *key, uint64_t value);
void json_bool(struct text *text, const char *key, bool value);
void json_raw(struct text *text, const char *key, const char *json);
