// SPDX-License-Identifier: LGPL-2.1-or-later
/* --report: how often each event of a trace.dat was hit, and how long the calls among them took. */
#include <inttypes.h>

#include "cli/summary.h"

struct report {
	struct app *app;
	struct text *text;
	struct VEC(const struct sdtprobe_row *) rows;
	bool has_counts, has_calls;
};

err_t open_trace_file(struct app *app, const char *path, struct trace_file *file)
{
	const char *option = app->options.action == ACTION_REPORT ? "--report" : "-i";

	if (!app->front_end->open_trace_file)
		return fail(SDTPROBE_EUSAGE,
			    "%s reads a trace.dat, and is run as: trace-cmd probe %s", option,
			    option);
	TRY(output_refuse_overwrite(app, path));
	return app->front_end->open_trace_file(app->arena, path, file);
}

static void add_count(const struct sdtprobe_count *count, void *data)
{
	struct report *report = data;

	report->has_counts = true;
	if (report->app->options.json) {
		json_open(report->text, NULL, '{');
		json_text(report->text, "event", count->event);
		json_number(report->text, "hits", count->hits);
		return text_add_char(report->text, '}');
	}
	text_addf(report->text, "%10" PRIu64 "  ", count->hits);
	text_add_printable(report->text, count->event);
	text_add_char(report->text, '\n');
}

static void keep_latency(const struct sdtprobe_latency *latency, void *data)
{
	struct report *report = data;
	struct arena *arena = report->app->arena;
	struct sdtprobe_latency *copy = arena_copy(arena, latency, sizeof(*latency));

	copy->event = text_copy(arena, latency->event);
	report->has_calls |= latency->calls > 0;
	vec_push(arena, &report->rows,
		 arena_make(arena, struct sdtprobe_row, .event = copy->event, .latency = copy));
}

static err_t add_latencies(struct report *report, struct sdtprobe_tally *tally)
{
	SDTPROBE_OPTS(sdtprobe_printer_opts, opts, .format = report->app->options.format,
		      .omits_totals = true);
	struct sdtprobe_printer *printer;
	const char *lines;

	TRY(sdtprobe_tally_report(tally, NULL, keep_latency, report));
	TRY(sdtprobe_printer_new(report->app->session, &opts, &printer));
	TRY(sdtprobe_print_table(printer,
				 &(struct sdtprobe_table){ .size = sizeof(struct sdtprobe_table),
							   .row_count = report->rows.count,
							   .rows = report->rows.at },
				 &lines));
	if (report->app->options.json)
		add_json_rows(report->text, "latency", lines);
	else if (*lines)
		text_addf(report->text, "%s%s", report->has_counts ? "\n" : "", lines);
	return NULL;
}

static err_t add_report(struct report *report, struct sdtprobe_tally *tally,
			const struct sdtprobe_trace_totals *totals, bool is_untimed)
{
	bool is_json = report->app->options.json;

	if (is_json) {
		open_json_summary(report->text, totals);
		json_open(report->text, "counts", '[');
	}
	TRY(sdtprobe_tally_report(tally, add_count, NULL, report));
	text_add(report->text, is_json ? "]" : "");
	if (!is_untimed)
		TRY(add_latencies(report, tally));
	if (is_json)
		close_json_summary(report->text);
	return NULL;
}

err_t run_report(struct app *app)
{
	const char *path = app->options.recording ?: "trace.dat";
	struct sdtprobe_trace_totals totals = {};
	struct sdtprobe_tally *tally;
	struct trace_file file;
	struct output output;
	struct report report = { .app = app, .text = &output.text };

	TRY(open_trace_file(app, path, &file));
	TRY(sdtprobe_tally_new(app->session, &tally));
	TRY(app->front_end->tally_trace_file(&file, tally, &totals.recorded));
	totals.lost_in_buffer = file.lost;
	if (file.is_untimed)
		tell(app,
		     "sdtprobe: the clock of %s does not count nanoseconds, so it gives no "
		     "latencies",
		     path);
	TRY(output_open(app, &output));
	TRY(add_report(&report, tally, &totals, file.is_untimed));
	output_flush(&output);
	tell_totals(app, &totals, report.has_calls);
	return output_check(&output);
}
