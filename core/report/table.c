// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/table.h"

/* Texts are quoted, so no two keys run together. A place is known by its address in our memory. */
static const char *identity_of(struct arena *arena, const char *event,
			       const struct shown_values *keys)
{
	TEXT(text, arena);

	text_add(&text, event);
	vec_each(key, keys) {
		text_add_char(&text, '\n');
		text_add(&text, key->value.name);
		text_add_char(&text, (char)('A' + key->value.flaws + key->backtrace.is_cut));
		text_add(&text, key->value.text ?: "");
		vec_each(place, &key->backtrace.places) {
			text_add_char(&text, ' ');
			text_add_decimal(&text, (uintptr_t)*place);
		}
	}
	return text_string(&text);
}

static struct row *find_or_add(struct table *table, const struct hit_type *type,
			       const struct shown_values *keys, size_t most)
{
	const char *event = type->entry_name ?: type->name;
	const char *identity = identity_of(table->printer->last_hit, event, keys);
	struct row *row = map_get(&table->by_identity, identity);
	struct arena *arena = table->arena;

	if (row || table->rows.count >= most)
		return row;
	row = arena_make(arena, struct row, .event = event, .name = type->subject,
			 .identity = text_copy(arena, identity), .index = table->rows.count);
	keep_values(arena, &row->keys, keys);
	vec_push(arena, &table->rows, row);
	return *map_place(arena, &table->by_identity, row->identity) = row;
}

struct row *table_row(struct table *table, const struct hit_type *type,
		      const struct shown_values *keys)
{
	return find_or_add(table, type, keys, table->max_keys);
}

/* If it is signed at one site and not at another, it is signed. */
static void learn_quantity(enum sdtprobe_quantity *quantity, const struct hit *hit,
			   enum value_role role)
{
	const struct value *value = vec_find(each, &hit->type->uses, each->role == role);
	enum display_kind kind = value ? value->shape->display.kind : SHOW_UNSIGNED;

	if (kind != SHOW_UNSIGNED)
		*quantity = kind == SHOW_DURATION ? SDTPROBE_NANOSECONDS : SDTPROBE_SIGNED;
}

static void learn_quantities(struct table *table, const struct hit *hit)
{
	learn_quantity(&table->heading.sum, hit, ROLE_SUM);
	learn_quantity(&table->heading.histogram, hit, ROLE_SAMPLE);
}

/* The engine has kept to the limit already. */
void table_learn_key(struct table *table, const struct hit *hit, const struct shown_values *keys)
{
	struct row *row = find_or_add(table, hit->type, keys, SIZE_MAX);

	*map_place_number(table->arena, &table->by_engine_row, hit->row) = row;
	learn_quantities(table, hit);
}

static bool is_readable(const struct datum *datum)
{
	return datum && datum->kind == DATUM_SCALAR && !datum->flaws;
}

void table_count(struct table *table, struct row *row, const struct hit *hit, uint64_t duration_ns)
{
	const struct datum *sum = hit_value(hit, ROLE_SUM), *sample = hit_value(hit, ROLE_SAMPLE);

	table->unkeyed += !row;
	if (!row)
		return;
	if (table->has_durations)
		return count_duration(table->arena, &row->counters, &row->samples, duration_ns);
	learn_quantities(table, hit);
	row->counters.hits++;
	table->unsummed += (sum && !is_readable(sum)) || (sample && !is_readable(sample));
	if (is_readable(sum))
		row->counters.sum += sum->bits;
	if (is_readable(sample))
		distribution_add(table->arena, &row->samples, round_to_step(sample->bits, 0), 1);
}

/* Nothing says what its keys were, so it is in a row without any. */
static struct row *row_for_unmatched(struct table *table, const struct hit_type *type)
{
	return find_or_add(table, type, &(struct shown_values){}, SIZE_MAX);
}

void table_count_unmatched(struct table *table, const struct hit_type *type)
{
	if (table->has_durations)
		row_for_unmatched(table, type)->unmatched_ends++;
}

static void add_counters(struct counters *to, const struct counters *from)
{
	to->hits += from->hits;
	to->sum += from->sum;
	to->starts += from->starts;
	to->ends += from->ends;
	to->longest = MAXIMUM(to->longest, from->longest);
	to->shortest_inverted = MAXIMUM(to->shortest_inverted, from->shortest_inverted);
}

/* A running engine may be read between its counting of a start and of an end. */
static uint64_t unfinished_of(const struct counters *counters)
{
	return counters->starts - MINIMUM(counters->ends, counters->starts);
}

/* Copies of the table's rows, with the engine's counts added. Returns the hits that have no row. */
static uint64_t add_up(struct arena *arena, struct table *table, const struct engine_counts *counts,
		       struct row **copies)
{
	uint64_t keyless = 0;

	if (table->has_durations)
		vec_each(each, &counts->unmatched)
			row_for_unmatched(table, each->type);
	*copies = arena_alloc(arena, table->rows.count + 1, sizeof(**copies));
	vec_each(row, &table->rows) {
		struct row *copy = &(*copies)[(*row)->index];

		*copy = **row;
		copy->samples = (struct distribution){};
		distribution_add_all(arena, &copy->samples, &(*row)->samples);
	}
	if (table->has_durations)
		vec_each(each, &counts->unmatched)
			(*copies)[row_for_unmatched(table, each->type)->index].unmatched_ends +=
				each->count;
	vec_each(each, &counts->rows) {
		const struct row *row = map_get_number(&table->by_engine_row, each->row);

		if (row)
			add_counters(&(*copies)[row->index].counters, &each->counters);
		else
			keyless += each->counters.hits;
	}
	vec_each(step, &counts->steps) {
		const struct row *row = map_get_number(&table->by_engine_row, step->row);

		if (row)
			distribution_add(arena, &(*copies)[row->index].samples, step->least,
					 step->count);
	}
	return keyless;
}

/* A public row, with what it is sorted by. */
struct ranked_row {
	struct sdtprobe_row row;
	uint64_t rank;
};

struct ranked_rows {
	struct arena *arena;
	struct VEC(const struct sdtprobe_row *) all;
};

static void add_ranked(struct ranked_rows *rows, struct sdtprobe_row row, uint64_t rank)
{
	vec_push(rows->arena, &rows->all,
		 &arena_make(rows->arena, struct ranked_row, row, rank)->row);
}

static void add_row(struct ranked_rows *rows, struct table *table, struct row *row)
{
	const struct counters *counters = &row->counters;
	enum sdtprobe_quantity sum = table->heading.sum;
	struct arena *arena = rows->arena;
	struct sdtprobe_latency *latency = NULL;
	struct buckets buckets = {};

	if (!counters->hits && !unfinished_of(counters) && !row->unmatched_ends)
		return;
	if (table->has_durations) {
		latency = arena_make(arena, struct sdtprobe_latency, .event = row->event,
				     .unmatched = unfinished_of(counters),
				     .unmatched_returns = row->unmatched_ends);
		describe_durations(counters, &row->samples, latency);
	} else {
		buckets = distribution_buckets(arena, &row->samples,
					       table->heading.histogram == SDTPROBE_SIGNED);
	}
	add_ranked(rows,
		   (struct sdtprobe_row){ row->event, row->name, row->keys.count,
					  publish(arena, table->printer, &row->keys),
					  counters->hits, counters->sum, buckets.count, buckets.at,
					  latency },
		   sum == SDTPROBE_SIGNED	 ? counters->sum ^ (uint64_t)INT64_MIN
		   : sum || table->has_durations ? counters->sum
						 : counters->hits);
}

static void add_tallied(const struct sdtprobe_latency *latency, void *data)
{
	struct ranked_rows *rows = data;

	add_ranked(rows,
		   (struct sdtprobe_row){
			   .event = latency->event,
			   .name = strchr(latency->event, ':') + 1,
			   .hits = latency->calls,
			   .sum = latency->total_ns,
			   .latency = arena_copy(rows->arena, latency, sizeof(*latency)) },
		   latency->total_ns);
}

/* Rows that tie go by their keys, so that the order does not depend on which was met first. */
static int by_rank(const void *a, const void *b)
{
	const struct ranked_row *left = *(const struct ranked_row *const *)a;
	const struct ranked_row *right = *(const struct ranked_row *const *)b;
	size_t shared = MINIMUM(left->row.key_count, right->row.key_count);
	int order = COMPARE(right->rank, left->rank) ?: COMPARE(right->row.hits, left->row.hits);

	order = order ?: strcmp(left->row.event, right->row.event);
	for (size_t i = 0; !order && i < shared; i++)
		order = strverscmp(left->row.keys[i]->text, right->row.keys[i]->text);
	return order ?: COMPARE(right->row.key_count, left->row.key_count);
}

struct sdtprobe_table *table_snapshot(struct arena *arena, struct table *table,
				      const struct engine_counts *counts, struct tally *tally,
				      bool is_final)
{
	struct sdtprobe_table *snapshot = arena_copy(arena, &table->heading, sizeof(*snapshot));
	struct ranked_rows rows = { .arena = arena };
	struct row *copies;
	uint64_t keyless = add_up(arena, table, counts, &copies);

	for (size_t i = 0; i < table->rows.count; i++)
		add_row(&rows, table, &copies[i]);
	if (tally)
		tally_report(tally, NULL, add_tallied, &rows);
	vec_sort(&rows.all, by_rank);
	snapshot->size = sizeof(*snapshot);
	snapshot->rows = rows.all.at;
	snapshot->row_count = rows.all.count;
	snapshot->unkeyed = table->unkeyed + counts->unkeyed + (is_final ? keyless : 0);
	return snapshot;
}

void table_add_totals(const struct table *table, const struct engine_counts *counts,
		      struct sdtprobe_trace_totals *totals)
{
	uint64_t unkeyed = table->unkeyed + counts->unkeyed;
	struct counters all = { .hits = unkeyed };

	vec_each(row, &table->rows)
		add_counters(&all, &(*row)->counters);
	vec_each(each, &counts->rows) {
		add_counters(&all, &each->counters);
		unkeyed +=
			map_get_number(&table->by_engine_row, each->row) ? 0 : each->counters.hits;
	}
	totals->recorded += table->has_durations
				    ? 2 * all.hits + unfinished_of(&all) + totals->unmatched_ends
				    : all.hits;
	totals->undecided += counts->undecided;
	totals->unkeyed = unkeyed;
	totals->unsummed = table->unsummed + counts->unsummed;
}
