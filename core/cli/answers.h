/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a running trace and prints what it gives: as it comes, or as a table now and then. */
#pragma once

#include "cli/output.h"

/* Set the app, and open the output. */
struct answer_view {
	struct app *app;
	struct output output;
	struct sdtprobe_trace *trace;
	struct sdtprobe_printer *printer;
	bool redraws;	    /* each table takes the place of the last, on a terminal */
	size_t drawn_lines; /* of that one */
	bool has_printed_table;
	uint64_t next_table_ns;	 /* by --interval, or 0 */
	uint64_t unwritten;	 /* hits or calls that were read, but could not be printed */
	struct VEC(size_t) ends; /* where each of those in the output's text ends */
	err_t error;		 /* the first from a callback, which cannot return one */
};

/* Before the trace starts. Times in text count from @start_ns. */
err_t view_prepare(struct answer_view *view, uint64_t start_ns);
/* Reads one batch, as sdtprobe_trace_read() does. */
err_t view_read(struct answer_view *view, bool *more);
/* Prints the table so far, if it is time for that or a signal has asked for it. */
err_t view_show_table_if_due(struct answer_view *view);
/* Once the trace is finished: prints its table, if it has one, and its summary. */
err_t view_finish(struct answer_view *view, struct sdtprobe_trace_totals totals);
