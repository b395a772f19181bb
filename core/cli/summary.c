// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/summary.h"

#include <inttypes.h>

static void add_unless_zero(struct text *text, const char *key, uint64_t number)
{
	if (number)
		json_number(text, key, number);
}

void open_json_summary(struct text *text, const struct sdtprobe_trace_totals *totals)
{
	uint64_t lost = totals->lost_in_buffer + totals->lost_in_kernel;

	json_open(text, NULL, '{');
	json_open(text, "summary", '{');
	json_number(text, "recorded", totals->recorded);
	json_number(text, "lost", lost);
	if (lost) {
		json_number(text, "lost_in_buffer", totals->lost_in_buffer);
		json_number(text, "lost_in_kernel", totals->lost_in_kernel);
	}
	add_unless_zero(text, "undecided", totals->undecided);
	add_unless_zero(text, "unfinished", totals->unfinished);
	add_unless_zero(text, "unmatched_returns", totals->unmatched_ends);
	add_unless_zero(text, "unkeyed", totals->unkeyed);
	add_unless_zero(text, "unsummed", totals->unsummed);
}

void close_json_summary(struct text *text)
{
	text_add(text, "}}\n");
}

/* JSON has a newline only between its objects. */
void add_json_rows(struct text *text, const char *key, const char *lines)
{
	json_open(text, key, '[');
	for (; *lines && lines[1]; lines++)
		text_add_char(text, (char)(*lines == '\n' ? ',' : *lines));
	text_add_char(text, ']');
}

static void tell_count(struct app *app, const struct sdtprobe_trace_totals *totals, uint64_t lost)
{
	enum action action = app->options.action;
	const char *noun = action == ACTION_TREE ? "tree" : action == ACTION_CALLS ? "call" : "hit";

	/* Lost hits are reported even under -q, so this does not use tell(). */
	if (!lost && (app->options.json || app->options.quiet))
		return;
	put(app, "sdtprobe: %" PRIu64 " %s%s recorded", totals->recorded, noun,
	    plural(totals->recorded));
	if (totals->unfinished)
		put(app, " (%" PRIu64 " unfinished)", totals->unfinished);
	put(app, ", %" PRIu64 "%s lost", lost, lost && prints_calls(action) ? " hits" : "");
	if (lost)
		put(app,
		    ": %" PRIu64 " for want of buffer room or a reader, %" PRIu64
		    " missed by kprobes (in any process)",
		    totals->lost_in_buffer, totals->lost_in_kernel);
	end_line(app, stderr);
}

void tell_totals(struct app *app, const struct sdtprobe_trace_totals *totals, bool has_durations)
{
	uint64_t lost = totals->lost_in_buffer + totals->lost_in_kernel;

	tell_count(app, totals, lost);
	if (totals->undecided)
		tell(app,
		     "sdtprobe: warning: the condition could not be decided for %" PRIu64
		     " hit%s, since a value was unreadable or cut short; such hits are kept%s",
		     totals->undecided, plural(totals->undecided),
		     prints_table(app->options.action) ? "" : " and marked");
	if (totals->unkeyed)
		tell(app,
		     "sdtprobe: warning: the table was full, so %" PRIu64
		     " hit%s could not be keyed; --max-keys gives it more room",
		     totals->unkeyed, plural(totals->unkeyed));
	if (totals->unsummed)
		tell(app,
		     "sdtprobe: warning: the value for --sum or --hist was unreadable in %" PRIu64
		     " hit%s",
		     totals->unsummed, plural(totals->unsummed));
	if (totals->unmatched_ends && app->options.action != ACTION_LATENCY)
		tell(app, "sdtprobe: %" PRIu64 " more ended whose start was not seen",
		     totals->unmatched_ends);
	if (lost && has_durations)
		tell(app, "sdtprobe: warning: across a loss a call may be paired with a later "
			  "one's return, so the longest times may be false");
}
