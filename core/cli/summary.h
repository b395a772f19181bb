/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is said at the end of a trace or a report: how many hits there were, and what fell short. */
#pragma once

#include "cli/output.h"

/* Starts the JSON summary, for more members to follow. close_json_summary() ends it. */
void open_json_summary(struct text *text, const struct sdtprobe_trace_totals *totals);
void close_json_summary(struct text *text);
/* Appends the JSON lines of a table as an array. */
void add_json_rows(struct text *text, const char *key, const char *lines);
/* On standard error. @has_durations says that some call was timed. */
void tell_totals(struct app *app, const struct sdtprobe_trace_totals *totals, bool has_durations);
