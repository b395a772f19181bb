// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counts and durations for people: in columns, or as a histogram for each function. */
#include <inttypes.h>

#include "base/escape.h"
#include "report/print/text.h"
#include "report/units.h"

#define BAR_WIDTH 40
/* A longer key does not push the rest of every row to the right. */
#define WIDEST_CELL 48

static const char *format_quantity(struct arena *arena, enum sdtprobe_quantity quantity,
				   uint64_t number)
{
	if (quantity == SDTPROBE_NANOSECONDS)
		return format_duration(arena, number);
	return quantity == SDTPROBE_SIGNED ? text_format(arena, "%" PRId64, (int64_t)number)
					   : text_format(arena, "%" PRIu64, number);
}

static void add_bar(struct text *text, uint64_t count, uint64_t tallest)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";

	text_addf(text, " %10" PRIu64 " |%.*s\n", count,
		  (int)((count * BAR_WIDTH + tallest - 1) / tallest), bar);
}

static void add_time_bucket(struct sdtprobe_printer *printer, uint64_t from, uint64_t to)
{
	text_addf(&printer->text, "  %8s - %-8s", format_duration(printer->scratch, from),
		  format_duration(printer->scratch, to));
}

static void add_duration_bars(struct sdtprobe_printer *printer,
			      const struct sdtprobe_latency *latency)
{
	uint64_t tallest = 1;
	int first = -1, last = -1;

	for (int i = 0; i < SDTPROBE_BUCKETS; i++) {
		tallest = MAXIMUM(tallest, latency->histogram[i]);
		first = first < 0 && latency->histogram[i] ? i : first;
		last = latency->histogram[i] ? i : last;
	}
	for (int i = first; i >= 0 && i <= last; i++) {
		add_time_bucket(printer, i ? UINT64_C(1) << i : 0, UINT64_C(2) << i);
		add_bar(&printer->text, latency->histogram[i], tallest);
	}
}

static void add_histogram(struct sdtprobe_printer *printer, const struct sdtprobe_table *table,
			  const struct sdtprobe_row *row)
{
	struct text *text = &printer->text;
	uint64_t tallest = 1;
	int width = 8;

	for (size_t i = 0; i < row->bucket_count; i++)
		tallest = MAXIMUM(tallest, row->buckets[i]->hits);
	if (row->bucket_count > 1 || (row->bucket_count && table->histogram != SDTPROBE_SIGNED))
		width = (int)strlen(format_quantity(printer->scratch, SDTPROBE_UNSIGNED,
						    row->buckets[row->bucket_count - 1]->most));
	width = MAXIMUM(width, 8);
	for (size_t i = 0; i < row->bucket_count; i++) {
		const struct sdtprobe_bucket *bucket = row->buckets[i];

		if (table->histogram == SDTPROBE_NANOSECONDS)
			add_time_bucket(printer, bucket->least, bucket->most + 1);
		else if (table->histogram == SDTPROBE_SIGNED && (int64_t)bucket->least < 0)
			text_addf(text, "  %*s   %*s", width, "< 0", width, "");
		else if (bucket->least == bucket->most)
			text_addf(text, "  %*" PRIu64 "   %*s", width, bucket->least, width, "");
		else
			text_addf(text, "  %*" PRIu64 " - %-*" PRIu64, width, bucket->least, width,
				  bucket->most);
		add_bar(text, bucket->hits, tallest);
	}
}

static struct value_list keys_of(const struct sdtprobe_row *row)
{
	return (struct value_list){ row->keys, row->key_count };
}

static void add_durations(struct sdtprobe_printer *printer, const struct sdtprobe_row *row)
{
	const struct sdtprobe_latency *latency = row->latency;
	struct arena *arena = printer->scratch;
	struct text *text = &printer->text;

	set_colour(printer, BOLD);
	text_add_printable(text, row->event);
	add_named_values(text, keys_of(row), " ", " ");
	set_colour(printer, PLAIN);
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
	if (latency->calls && !printer->opts.omits_totals)
		text_addf(text, ", total %s", format_duration(arena, latency->total_ns));
	text_add_char(text, '\n');
	add_backtraces(printer, keys_of(row), 4);
	add_duration_bars(printer, latency);
}

/* What each row has to show, and what only some have. */
struct layout {
	const struct sdtprobe_table *table;
	struct arena *arena;
	bool has_names;	     /* of events */
	bool has_alike_keys; /* so that each can have a column */
	bool has_unfinished, has_unstarted;
	size_t number_count; /* the columns that come first, and are set to the right */
};

struct cells VEC(const char *);

static const char *printable(struct arena *arena, const char *string)
{
	TEXT(text, arena);

	text_add_printable(&text, string);
	return text_string(&text);
}

static void add_number_cells(const struct layout *layout, const struct sdtprobe_row *row,
			     bool is_heading, struct cells *cells)
{
	const struct sdtprobe_latency *latency = row->latency ?: &(struct sdtprobe_latency){};
	const struct sdtprobe_table *table = layout->table;
	struct arena *arena = layout->arena;
	const enum sdtprobe_quantity time =
		row->latency ? SDTPROBE_NANOSECONDS : SDTPROBE_NO_QUANTITY;
	const struct {
		const char *heading;
		enum sdtprobe_quantity quantity;
		uint64_t number;
	} columns[] = {
		{ row->latency ? "calls" : "hits", SDTPROBE_UNSIGNED, row->hits },
		{ table->sum ? text_format(arena, "sum(%s)", printable(arena, table->sum_text))
			     : "",
		  table->sum, row->sum },
		{ "total", time, latency->total_ns },
		{ "min", time, latency->min_ns },
		{ "median", time, latency->p50_ns },
		{ "p99", time, latency->p99_ns },
		{ "max", time, latency->max_ns },
		{ "unfinished", layout->has_unfinished ? SDTPROBE_UNSIGNED : SDTPROBE_NO_QUANTITY,
		  latency->unmatched },
		{ "unstarted", layout->has_unstarted ? SDTPROBE_UNSIGNED : SDTPROBE_NO_QUANTITY,
		  latency->unmatched_returns },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i].quantity)
			vec_push(arena, cells,
				 is_heading ? columns[i].heading
				 : !row->hits && columns[i].quantity == SDTPROBE_NANOSECONDS
					 ? "-"
					 : format_quantity(arena, columns[i].quantity,
							   columns[i].number));
}

static struct cells cells_of(struct layout *layout, const struct sdtprobe_row *row, bool is_heading)
{
	struct value_list keys = keys_of(row);
	struct arena *arena = layout->arena;
	struct cells cells = {};
	TEXT(named, arena);

	add_number_cells(layout, row, is_heading, &cells);
	layout->number_count = cells.count;
	if (layout->has_names)
		vec_push(arena, &cells, is_heading ? "place" : printable(arena, row->name));
	if (!layout->has_alike_keys) {
		add_named_values(&named, keys, "", " ");
		vec_push(arena, &cells, is_heading ? "key" : text_string(&named));
		return cells;
	}
	vec_each(key, &keys)
		if (!is_backtrace_value(*key))
			vec_push(arena, &cells,
				 is_heading ? printable(arena, (*key)->name) : (*key)->text);
	return cells;
}

static bool has_same_names(const struct sdtprobe_row *a, const struct sdtprobe_row *b)
{
	struct value_list keys = keys_of(a);

	return a->key_count == b->key_count &&
	       !vec_find(key, &keys,
			 !equal((*key)->name, b->keys[key - keys.at]->name) ||
				 is_backtrace_value(*key) !=
					 is_backtrace_value(b->keys[key - keys.at]));
}

static struct layout layout_for(struct arena *arena, const struct sdtprobe_table *table,
				const struct row_refs *rows)
{
	const struct sdtprobe_row *first = rows->at[0];
	struct value_list keys = keys_of(first);

	return (struct layout){
		.table = table,
		.arena = arena,
		.has_names = !vec_find(key, &keys, !is_backtrace_value(*key)) ||
			     vec_find(row, rows, !equal((*row)->event, first->event)),
		.has_alike_keys = !vec_find(row, rows, !has_same_names(*row, first)),
		.has_unfinished =
			vec_find(row, rows, (*row)->latency && (*row)->latency->unmatched),
		.has_unstarted =
			vec_find(row, rows, (*row)->latency && (*row)->latency->unmatched_returns),
	};
}

static void add_cells(struct sdtprobe_printer *printer, const struct layout *layout,
		      const struct cells *cells, const size_t *widths, enum colour colour)
{
	struct text *text = &printer->text;
	size_t owed = 0;

	for (size_t i = 0; i < cells->count; i++) {
		size_t spare = widths[i] - MINIMUM(text_width(cells->at[i]), widths[i]);

		if (*cells->at[i])
			add_blanks(text, owed + (i < layout->number_count ? spare : 0));
		add_coloured(printer, colour, cells->at[i]);
		owed = 2 + (i < layout->number_count ? 0 : spare);
	}
	text_add_char(text, '\n');
}

static void add_columns(struct sdtprobe_printer *printer, const struct sdtprobe_table *table,
			const struct row_refs *rows)
{
	struct arena *arena = printer->scratch;
	struct layout layout = layout_for(arena, table, rows);
	struct cells heading = cells_of(&layout, rows->at[0], true);
	size_t *widths = arena_alloc(arena, heading.count, sizeof(*widths)), indent = 0;
	struct VEC(struct cells) lines = {};

	vec_push(arena, &lines, heading);
	vec_each(row, rows)
		vec_push(arena, &lines, cells_of(&layout, *row, false));
	vec_each(line, &lines)
		for (size_t i = 0; i < MINIMUM(line->count, heading.count); i++)
			widths[i] =
				MAXIMUM(widths[i], MINIMUM(text_width(line->at[i]), WIDEST_CELL));
	for (size_t i = 0; i < layout.number_count; i++)
		indent += widths[i] + 2;
	add_cells(printer, &layout, &heading, widths, BOLD);
	vec_each(row, rows) {
		struct cells *cells = &lines.at[row - rows->at + 1];

		cells->count = MINIMUM(cells->count, heading.count);
		add_cells(printer, &layout, cells, widths, PLAIN);
		add_backtraces(printer, keys_of(*row), indent + 2);
		add_histogram(printer, table, *row);
	}
}

static int by_event(const void *a, const void *b)
{
	return strcmp((*(const struct sdtprobe_row *const *)a)->event,
		      (*(const struct sdtprobe_row *const *)b)->event);
}

/* The durations of functions without keys go by their names. */
struct row_refs rows_in_order(struct sdtprobe_printer *printer, const struct sdtprobe_table *table)
{
	struct row_refs rows = {};

	for (size_t i = 0; i < table->row_count; i++)
		vec_push(printer->scratch, &rows, table->rows[i]);
	if (printer->opts.format != SDTPROBE_TABLE &&
	    !vec_find(row, &rows, !(*row)->latency || (*row)->key_count))
		vec_sort(&rows, by_event);
	return rows;
}

void print_plain_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *table)
{
	struct row_refs rows = rows_in_order(printer, table);

	if (rows.count && rows.at[0]->latency && printer->opts.format == SDTPROBE_TEXT) {
		vec_each(row, &rows) {
			text_add(&printer->text, row > rows.at ? "\n" : "");
			add_durations(printer, *row);
		}
	} else if (rows.count) {
		add_columns(printer, table, &rows);
	}
	if (table->unkeyed)
		add_coloured(printer, YELLOW,
			     text_format(printer->scratch,
					 "... and %" PRIu64 " more whose keys had no room\n",
					 table->unkeyed));
}
