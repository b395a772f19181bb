// SPDX-License-Identifier: LGPL-2.1-or-later
/* Hits, calls, trees and rows as one JSON object on each line. */
#include "base/json.h"

#include "report/print/printer.h"
#include "report/units.h"

void json_open_values(struct text *text, const char *key, struct value_list values)
{
	json_open(text, key, '{');
	vec_each(value, &values)
		json_raw(text, (*value)->name, (*value)->text);
}

/* The key is there only if some value has that flaw. @result may be NULL. */
static void add_flawed_names(struct text *text, struct value_list values,
			     const struct sdtprobe_value *result, const char *key,
			     enum sdtprobe_flaw flaw)
{
	bool is_in_result = result && (result->flaws & flaw);

	if (!is_in_result && !vec_find(value, &values, (*value)->flaws & flaw))
		return;
	json_open(text, key, '[');
	vec_each(value, &values)
		if ((*value)->flaws & flaw)
			json_text(text, NULL, (*value)->name);
	if (is_in_result)
		json_text(text, NULL, "result");
	text_add_char(text, ']');
}

static void add_flaws(struct text *text, struct value_list values,
		      const struct sdtprobe_value *result)
{
	add_flawed_names(text, values, result, "cut", SDTPROBE_CUT);
	add_flawed_names(text, values, result, "unreadable", SDTPROBE_UNREADABLE);
	add_flawed_names(text, values, result, "unverified", SDTPROBE_UNVERIFIED);
}

static void add_if_true(struct text *text, const char *key, bool is_true)
{
	if (is_true)
		json_bool(text, key, true);
}

static void add_time(struct text *text, uint64_t ns)
{
	json_raw(text, "time", "");
	text_add_seconds(text, ns);
}

static void open_hit(struct text *text, const struct sdtprobe_hit *hit)
{
	json_open(text, NULL, '{');
	add_time(text, hit->time_ns);
	json_text(text, "comm", hit->comm);
	json_number(text, "pid", hit->pid);
	json_number(text, "tid", hit->tid);
	json_text(text, "event", hit->event);
	json_open_values(text, "args", (struct value_list){ hit->values, hit->value_count });
	text_add_char(text, '}');
}

static void print_hit(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit)
{
	struct text *text = &printer->text;

	open_hit(text, hit);
	add_flaws(text, (struct value_list){ hit->values, hit->value_count }, NULL);
	add_if_true(text, "undecided", hit->is_undecided);
	text_add(text, "}\n");
}

static void add_call(struct text *text, const struct sdtprobe_call *call)
{
	open_hit(text, &(struct sdtprobe_hit){ .time_ns = call->time_ns,
					       .comm = call->comm,
					       .pid = call->pid,
					       .tid = call->tid,
					       .event = call->event,
					       .value_count = call->value_count,
					       .values = call->values });
	if (call->result)
		json_raw(text, "result", call->result->text);
	if (!call->is_unfinished)
		json_number(text, "duration_ns", call->duration_ns);
	add_flaws(text, (struct value_list){ call->values, call->value_count }, call->result);
	add_if_true(text, "unfinished", call->is_unfinished);
	add_if_true(text, "undecided", call->is_undecided);
	add_if_true(text, "began_error", call->began_error);
	add_if_true(text, "took_longest", call->took_longest);
	if (call->omitted_calls)
		json_number(text, "omitted_calls", call->omitted_calls);
	if (call->calls) {
		json_open(text, "calls", '[');
		for (size_t i = 0; i < call->call_count; i++)
			add_call(text, call->calls[i]);
		text_add_char(text, ']');
	}
	text_add_char(text, '}');
}

static void print_call(struct sdtprobe_printer *printer, const struct sdtprobe_call *call)
{
	add_call(&printer->text, call);
	text_add_char(&printer->text, '\n');
}

static void add_quantity(struct text *text, const char *key, enum sdtprobe_quantity quantity,
			 uint64_t number)
{
	if (quantity == SDTPROBE_SIGNED)
		json_signed(text, key, (int64_t)number);
	else if (quantity)
		json_number(text, key, number);
}

static void add_latency(struct text *text, const struct sdtprobe_latency *latency)
{
	json_number(text, "calls", latency->calls);
	json_number(text, "unmatched", latency->unmatched);
	json_number(text, "min_ns", latency->min_ns);
	json_number(text, "p50_ns", latency->p50_ns);
	json_number(text, "p99_ns", latency->p99_ns);
	json_number(text, "max_ns", latency->max_ns);
	json_number(text, "unmatched_returns", latency->unmatched_returns);
}

static void add_counts(struct text *text, const struct sdtprobe_table *table,
		       const struct sdtprobe_row *row)
{
	json_number(text, "hits", row->hits);
	add_quantity(text, "sum", table->sum, row->sum);
	if (!table->histogram)
		return;
	json_open(text, "hist", '[');
	for (size_t i = 0; i < row->bucket_count; i++) {
		json_open(text, NULL, '{');
		add_quantity(text, "min", table->histogram, row->buckets[i]->least);
		add_quantity(text, "max", table->histogram, row->buckets[i]->most);
		json_number(text, "hits", row->buckets[i]->hits);
		text_add_char(text, '}');
	}
	text_add_char(text, ']');
}

static void print_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *table)
{
	struct row_refs rows = rows_in_order(printer, table);
	struct text *text = &printer->text;

	vec_each(each, &rows) {
		const struct sdtprobe_row *row = *each;
		struct value_list keys = { row->keys, row->key_count };

		json_open(text, NULL, '{');
		if (table->time_ns)
			add_time(text, table->time_ns);
		json_text(text, "event", row->event);
		if (row->latency)
			add_latency(text, row->latency);
		if (!printer->opts.omits_totals) {
			json_open_values(text, "key", keys);
			text_add_char(text, '}');
		}
		if (!row->latency)
			add_counts(text, table, row);
		else if (!printer->opts.omits_totals)
			json_number(text, "total_ns", row->latency->total_ns);
		add_flaws(text, keys, NULL);
		text_add(text, "}\n");
	}
}

const struct format json_format = { print_hit, print_call, print_table, NULL };
