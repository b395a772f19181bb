// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Prints the summary at the end of a trace: counts, latencies with their histograms, and lost hits.
 * --report is here too, since it prints only that summary, for a trace.dat.
 */
#include <errno.h>
#include <inttypes.h>

#include "cli/output.h"

#define BAR_WIDTH 40

struct summary {
	struct app *app;
	struct text *text;
	size_t printed_lines;
	bool has_latencies;
};

/* Gives three significant digits, as in "1.25 ms". The odd thresholds allow for rounding up. */
static const char *format_duration(struct arena *arena, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return text_format(arena, "%.*f %s",
			   !unit || value >= 99.95 ? 0
			   : value >= 9.995	   ? 1
						   : 2,
			   value, units[unit]);
}

static void add_histogram(struct summary *summary, const struct sdtprobe_latency *latency)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	struct arena *arena = summary->app->arena;
	uint64_t tallest = 1;
	int first = -1, last = -1;

	for (int i = 0; i < SDTPROBE_BUCKETS; i++) {
		tallest = MAXIMUM(tallest, latency->histogram[i]);
		first = first < 0 && latency->histogram[i] ? i : first;
		last = latency->histogram[i] ? i : last;
	}
	for (int i = first; i >= 0 && i <= last; i++)
		text_addf(summary->text, "  %8s - %-8s %10" PRIu64 " |%.*s\n",
			  format_duration(arena, i ? UINT64_C(1) << i : 0),
			  format_duration(arena, UINT64_C(2) << i), latency->histogram[i],
			  (int)((latency->histogram[i] * BAR_WIDTH + tallest - 1) / tallest), bar);
}

static void add_latency_json(struct text *text, const struct sdtprobe_latency *latency)
{
	json_open(text, NULL, '{');
	json_text(text, "event", latency->event);
	json_number(text, "calls", latency->calls);
	json_number(text, "unmatched", latency->unmatched);
	json_number(text, "min_ns", latency->min_ns);
	json_number(text, "p50_ns", latency->p50_ns);
	json_number(text, "p99_ns", latency->p99_ns);
	json_number(text, "max_ns", latency->max_ns);
	json_number(text, "unmatched_returns", latency->unmatched_returns);
	text_add_char(text, '}');
}

static void add_latency(const struct sdtprobe_latency *latency, void *data)
{
	struct summary *summary = data;
	struct arena *arena = summary->app->arena;
	struct text *text = summary->text;

	summary->has_latencies |= latency->calls > 0;
	if (summary->app->options.json)
		return add_latency_json(text, latency);
	if (summary->printed_lines++)
		text_add_char(text, '\n');
	text_add_printable(text, latency->event);
	text_addf(text, ": %" PRIu64 " call%s", latency->calls, plural(latency->calls));
	if (latency->calls)
		text_addf(text, ", min %s, median %s, p99 %s, max %s",
			  format_duration(arena, latency->min_ns),
			  format_duration(arena, latency->p50_ns),
			  format_duration(arena, latency->p99_ns),
			  format_duration(arena, latency->max_ns));
	if (latency->unmatched)
		text_addf(text, ", %" PRIu64 " unmatched (no return was seen)", latency->unmatched);
	if (latency->unmatched_returns)
		text_addf(text, ", %" PRIu64 " unmatched return%s", latency->unmatched_returns,
			  plural(latency->unmatched_returns));
	text_add_char(text, '\n');
	add_histogram(summary, latency);
}

static void add_count(const struct sdtprobe_count *count, void *data)
{
	struct summary *summary = data;

	if (summary->app->options.json) {
		json_open(summary->text, NULL, '{');
		json_text(summary->text, "event", count->event);
		json_number(summary->text, "hits", count->hits);
		return text_add_char(summary->text, '}');
	}
	summary->printed_lines++;
	text_addf(summary->text, "%10" PRIu64 "  ", count->hits);
	text_add_printable(summary->text, count->event);
	text_add_char(summary->text, '\n');
}

static err_t add_table(struct summary *summary, struct sdtprobe_tally *tally, const char *key,
		       bool of_counts)
{
	if (summary->app->options.json)
		json_open(summary->text, key, '[');
	TRY(sdtprobe_tally_report(tally, of_counts ? add_count : NULL,
				  of_counts ? NULL : add_latency, summary));
	if (summary->app->options.json)
		text_add_char(summary->text, ']');
	return NULL;
}

static void tell_totals(struct app *app, const struct sdtprobe_trace_totals *totals, uint64_t lost)
{
	if (!lost)
		return tell(app, "sdtprobe: %" PRIu64 " hit%s recorded, 0 lost", totals->recorded,
			    plural(totals->recorded));
	/* Lost hits are reported even under -q, so this does not use tell(). */
	put(app,
	    "sdtprobe: %" PRIu64 " hit%s recorded, %" PRIu64 " lost: %" PRIu64
	    " for want of buffer room or a reader, %" PRIu64 " missed by kprobes (in any process)",
	    totals->recorded, plural(totals->recorded), lost, totals->lost_in_buffer,
	    totals->lost_in_kernel);
	end_line(app, stderr);
}

err_t print_summary(struct app *app, struct output *output, const struct recording *recording)
{
	const struct sdtprobe_trace_totals *totals = &recording->totals;
	struct sdtprobe_tally *tally = recording->tally;
	uint64_t lost = totals->lost_in_buffer + totals->lost_in_kernel;
	struct summary summary = { .app = app, .text = &output->text };

	if (app->options.json) {
		json_open(summary.text, NULL, '{');
		json_open(summary.text, "summary", '{');
		json_number(summary.text, "recorded", totals->recorded);
		json_number(summary.text, "lost", lost);
	}
	if (app->options.json && lost) {
		json_number(summary.text, "lost_in_buffer", totals->lost_in_buffer);
		json_number(summary.text, "lost_in_kernel", totals->lost_in_kernel);
	}
	if (app->options.json && totals->undecided)
		json_number(summary.text, "undecided", totals->undecided);
	if (app->options.action == ACTION_REPORT)
		TRY(add_table(&summary, tally, "counts", true));
	if (tally && !recording->is_untimed)
		TRY(add_table(&summary, tally, "latency", false));
	if (app->options.json)
		text_add(summary.text, "}}\n");
	output_flush(output);
	if (!app->options.json || lost)
		tell_totals(app, totals, lost);
	if (totals->undecided)
		tell(app,
		     "sdtprobe: warning: the condition could not be decided for %" PRIu64
		     " hit%s, since a value was unreadable or cut short; such hits are kept and "
		     "marked",
		     totals->undecided, plural(totals->undecided));
	if (lost && summary.has_latencies)
		tell(app, "sdtprobe: warning: across a loss a call may be paired with a later "
			  "one's return, so the longest times may be false");
	if (output->problem && output->problem != EPIPE && output->problem != ETIMEDOUT)
		return fail(SDTPROBE_ESYSTEM, "cannot write the output: %s",
			    strerror(output->problem));
	return NULL;
}

err_t run_report(struct app *app)
{
	const char *path = app->options.recording ?: "trace.dat";
	struct recording recording = {};
	struct output output;

	if (!app->front_end->read_recording)
		return fail(SDTPROBE_EUSAGE,
			    "--report reads a trace.dat, and is run as: trace-cmd probe --report");
	TRY(output_refuse_overwrite(app, path));
	TRY(sdtprobe_tally_new(app->session, &recording.tally));
	TRY(app->front_end->read_recording(path, &recording));
	if (recording.is_untimed)
		tell(app,
		     "sdtprobe: the clock of %s does not count nanoseconds, so it gives no "
		     "latencies",
		     path);
	TRY(output_open(app, &output));
	return print_summary(app, &output, &recording);
}
