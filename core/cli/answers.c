// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/answers.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/summary.h"

#define FLUSH_SIZE 65536

/* See no-color.org. The lines of --trace have always been plain. */
err_t view_prepare(struct answer_view *view, uint64_t start_ns)
{
	const struct options *options = &view->app->options;
	bool is_terminal = isatty(view->output.fd) && !equal(getenv("TERM"), "dumb") &&
			   options->format <= SDTPROBE_TABLE;
	const char *no_colour = getenv("NO_COLOR");
	SDTPROBE_OPTS(sdtprobe_printer_opts, opts, .format = options->format, .start_ns = start_ns,
		      .colour = is_terminal && !(no_colour && *no_colour) &&
				options->action != ACTION_TRACE);

	view->redraws = is_terminal && options->interval_ns;
	return sdtprobe_printer_new(view->app->session, &opts, &view->printer);
}

static void flush_answers(struct answer_view *view)
{
	size_t written = output_flush(&view->output);

	view->unwritten += view->ends.count - vec_partition(end, &view->ends, *end <= written);
	view->ends.count = 0;
}

static void add_answer(struct answer_view *view, const char *text)
{
	if (view->error)
		return;
	text_add(&view->output.text, text);
	vec_push(view->app->arena, &view->ends, view->output.text.count);
	if (view->output.text.count >= FLUSH_SIZE)
		flush_answers(view);
}

static void take_hit(const struct sdtprobe_hit *hit, void *data)
{
	struct answer_view *view = data;
	const char *text = "";

	view->error = view->error ?: sdtprobe_print_hit(view->printer, hit, &text);
	add_answer(view, text);
}

static void take_call(const struct sdtprobe_call *call, void *data)
{
	struct answer_view *view = data;
	const char *text = "";

	view->error = view->error ?: sdtprobe_print_call(view->printer, call, &text);
	add_answer(view, text);
}

err_t view_read(struct answer_view *view, bool *more)
{
	err_t error = prints_calls(view->app->options.action)
			      ? sdtprobe_trace_read_calls(view->trace, take_call, view, more)
			      : sdtprobe_trace_read(view->trace, take_hit, view, more);

	if (error) {
		sdtprobe_error_free(view->error);
		view->error = error;
	}
	if (!view->error && !*more)
		flush_answers(view);
	error = view->error;
	view->error = NULL;
	return error;
}

/* Makes way for a table: over the last one on a terminal, and otherwise below it. */
static void make_way(struct answer_view *view)
{
	struct text *text = &view->output.text;

	if (view->drawn_lines)
		text_addf(text, "\r\033[%zuA\033[J", view->drawn_lines);
	else if (view->has_printed_table && !view->redraws &&
		 view->app->options.format <= SDTPROBE_TABLE)
		text_add_char(text, '\n');
	view->drawn_lines = 0;
}

/* The cursor can go back only over what is on the screen, so lines are cut off and do not wrap. */
static void draw_in_place(struct answer_view *view, const char *lines)
{
	struct winsize size = {};
	const char *end = lines;

	ioctl(view->output.fd, TIOCGWINSZ, &size);
	for (; *end && view->drawn_lines + 1 < (size.ws_row ?: 24U); view->drawn_lines++)
		end = strchr(end, '\n') + 1;
	text_addf(&view->output.text, "\033[?7l%.*s%s\033[?7h", (int)(end - lines), lines,
		  strstr(lines, "\033[0m") ? "\033[0m" : "");
}

#define LONGEST_CATCHING_UP_NS (NS_PER_S / 4)

err_t view_show_table_if_due(struct answer_view *view)
{
	const struct options *options = &view->app->options;
	uint64_t now_ns = monotonic_ns_ago(0);
	const struct sdtprobe_table *table;
	bool is_due, more = true;
	const char *lines;

	if (options->interval_ns && !view->next_table_ns)
		view->next_table_ns = now_ns + options->interval_ns;
	is_due = options->interval_ns && now_ns >= view->next_table_ns;
	if (!is_due && !is_table_wanted)
		return NULL;
	is_table_wanted = false;
	if (is_due)
		view->next_table_ns += (now_ns - view->next_table_ns) / options->interval_ns *
					       options->interval_ns +
				       options->interval_ns;
	/* The keys of the newest rows may still be waiting. */
	while (more && monotonic_ns_ago(LONGEST_CATCHING_UP_NS) < now_ns)
		TRY(view_read(view, &more));
	TRY(sdtprobe_trace_table(view->trace, &table));
	TRY(sdtprobe_print_table(view->printer, table, &lines));
	make_way(view);
	if (view->redraws)
		draw_in_place(view, lines);
	else
		text_add(&view->output.text, lines);
	view->has_printed_table = *lines;
	output_flush(&view->output);
	return NULL;
}

err_t view_finish(struct answer_view *view, struct sdtprobe_trace_totals totals)
{
	const struct options *options = &view->app->options;
	bool is_in_summary = options->json && options->action == ACTION_LATENCY;
	bool has_durations = prints_calls(options->action) && totals.recorded;
	uint64_t unwritten = MINIMUM(view->unwritten, totals.recorded);
	struct text *text = &view->output.text;
	const struct sdtprobe_table *table;
	const char *last;

	/* A hit that was read but could not be printed is lost to the user. */
	totals.recorded -= unwritten;
	totals.lost_in_buffer += unwritten;
	if (prints_table(options->action)) {
		TRY(sdtprobe_trace_table(view->trace, &table));
		TRY(sdtprobe_print_table(view->printer, table, &last));
		has_durations = table->row_count && table->rows[0]->latency && table->rows[0]->hits;
		make_way(view);
	} else {
		TRY(sdtprobe_print_end(view->printer, &last));
	}
	text_add(text, is_in_summary ? "" : last);
	if (options->json) {
		open_json_summary(text, &totals);
		if (is_in_summary)
			add_json_rows(text, "latency", last);
		close_json_summary(text);
	}
	output_flush(&view->output);
	tell_totals(view->app, &totals, has_durations);
	return output_check(&view->output);
}
