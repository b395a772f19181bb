// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Answers questions from the line tables: which rows a function has, which a source file has, and
 * where a prologue ends.
 *
 * A row says that the code from its address on comes from a certain line. In optimised code several
 * rows often share an address, because statements were merged or left no instructions of their own.
 * A row's view is its position among those:
 *
 *   address  view  line  statement
 *   0x1130   0     10    yes        kept, with is_mark set
 *   0x1130   1     11    yes        kept, with is_mark set
 *   0x1130   2     10    no         dropped
 *   0x1130   3     14    no         kept: the instruction at 0x1130 is part of line 14
 *
 * Only the last row at an address describes the instruction there. An earlier one still matters if
 * it starts a statement: it is the place for a probe on that line, and gcc's location lists use its
 * view to say where the variables are at that point. Other rows are dropped, but count for the
 * views.
 *
 * A unit's rows are read on first use, by line_skim.c if it can and otherwise by libdw. Both feed
 * them in address order to a row_builder, which numbers the views and applies the rule above. A
 * function's rows are then found by binary search.
 *
 * A source file is harder, since the code of a header may be in any unit. The sieve (sieve.c) rules
 * out the tables whose header does not name the file, and the others are read in parallel.
 */
#include "base/parallel.h"
#include "program/dwarf/source_files.h"

struct row_builder {
	struct arena *arena;
	struct line_rows *rows;
	vaddr_t address;   /* of the latest row, whether or not it was kept */
	unsigned int view; /* of that row too */
};

/*
 * Must see every row, in address order. It works out the view of @raw. If the row before is at the
 * same address, that one has no instructions, and is dropped unless it starts a statement.
 */
static inline void advance_to_row(struct row_builder *builder, const struct raw_row *raw)
{
	struct line_rows *rows = builder->rows;

	builder->view = raw->address == builder->address ? builder->view + 1 : 0;
	builder->address = raw->address;
	if (!builder->view || !rows->count || vec_last(rows)->address != raw->address)
		return;
	if (!vec_last(rows)->is_statement)
		rows->count--;
	/* gcc also repeats a row just to start a new view, and a mere repeat does not count. */
	if (rows->count && vec_last(rows)->address == raw->address)
		vec_last(rows)->is_mark |=
			vec_last(rows)->line != raw->line || vec_last(rows)->column != raw->column;
}

/* Skips a row without a @path: its file is unknown, or is not the one that is searched for. */
static inline void append_row(struct row_builder *builder, const struct raw_row *raw,
			      const char *path)
{
	bool is_statement = raw->ends_prologue || (raw->is_statement && (int)raw->line > 0);

	if (path)
		vec_push(builder->arena, builder->rows,
			 (struct line_row){ .address = raw->address,
					    .path = path,
					    .line = (int)raw->line > 0 ? raw->line : 0,
					    .column = raw->column,
					    .view = builder->view,
					    .is_statement = is_statement,
					    .ends_prologue = raw->ends_prologue });
}

static void read_rows_by_libdw(struct debuginfo *debuginfo, struct unit *unit)
{
	struct row_builder builder = { .arena = debuginfo->arena, .rows = &unit->rows };
	Dwarf_Lines *lines;
	Dwarf_Die die;
	size_t count;

	if (!unit_dies(debuginfo, unit, NULL, &die) || dwarf_getsrclines(&die, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct raw_row raw = {};
		bool is_end = true;

		dwarf_lineendsequence(line, &is_end);
		dwarf_lineaddr(line, &raw.address);
		dwarf_linebeginstatement(line, &raw.is_statement);
		dwarf_lineprologueend(line, &raw.ends_prologue);
		dwarf_lineno(line, (int *)&raw.line);
		dwarf_linecol(line, (int *)&raw.column);
		if (is_end)
			continue;
		advance_to_row(&builder, &raw);
		append_row(&builder, &raw,
			   path_by_libdw(debuginfo, &die, dwarf_linesrc(line, NULL, NULL)));
	}
}

/* False, with @rows untouched, if the table has to be left to libdw. */
static bool skim_rows(struct arena *arena, struct source_files *files, struct line_rows *rows)
{
	struct row_builder builder = { .arena = arena, .rows = rows };
	SCRATCH(scratch, arena);
	struct line_program program;

	if (!skim_line_program(scratch, &files->table, &program))
		return false;
	vec_each(sequence, &program.sequences) {
		const struct raw_row *first = program.rows.at + sequence->first;

		for (const struct raw_row *raw = first; raw < first + sequence->count; raw++) {
			advance_to_row(&builder, raw);
			append_row(&builder, raw, source_path(files, raw->file));
		}
	}
	return true;
}

static void read_rows(struct debuginfo *debuginfo, struct unit *unit)
{
	struct source_files *files = unit_source_files(debuginfo, unit);

	unit->has_rows = true;
	if (!files || !skim_rows(debuginfo->arena, files, &unit->rows))
		read_rows_by_libdw(debuginfo, unit);
}

static const struct line_rows *unit_rows(struct debuginfo *debuginfo, struct unit *unit)
{
	if (!unit->has_rows)
		read_rows(debuginfo, unit);
	return &unit->rows;
}

/* Runs in any thread, so the paths that it makes must come from that thread's arena. */
static void skim_rows_of_unit(struct arena *thread_arena, size_t index, void *data)
{
	struct unit *unit = ((struct unit **)data)[index];

	unit->files->arena = thread_arena;
	unit->has_rows = skim_rows(thread_arena, unit->files, &unit->rows);
}

/* Skims in parallel the tables for those of @functions that belong to @debuginfo. */
static void prepare_rows(struct debuginfo *debuginfo, const struct function_copies *functions)
{
	SCRATCH(scratch, debuginfo->arena);
	struct VEC(struct unit *) units = {};
	struct map listed = {};
	size_t bytes = 0;

	vec_each(function, functions) {
		struct unit *unit = unit_of_copy(*function);

		if ((*function)->debuginfo != debuginfo || unit->has_rows ||
		    !set_add_number(scratch, &listed, (uintptr_t)unit) ||
		    !unit_source_files(debuginfo, unit))
			continue;
		vec_push(scratch, &units, unit);
		bytes += unit->files->table.program.size;
	}
	run_pieces(debuginfo->arena, threads_for(bytes), units.count, skim_rows_of_unit, units.at);
}

void prepare_statement_rows(const struct function_copies *functions)
{
	vec_each(function, functions)
		if (function == functions->at || (*function)->debuginfo != function[-1]->debuginfo)
			prepare_rows((*function)->debuginfo, functions);
}

static int by_address(const void *a, const void *b)
{
	const struct line_row *left = a, *right = b;

	return COMPARE(left->address, right->address) ?: COMPARE(left->view, right->view);
}

static struct line_rows rows_of(const struct function_copy *function, bool only_statements)
{
	const struct line_rows *all = unit_rows(function->debuginfo, unit_of_copy(function));
	struct line_rows rows = {};

	vec_each(range, &function->ranges) {
		size_t i = vec_partition(row, all, row->address < range->start);

		for (; i < all->count && all->at[i].address < range->end && rows.count < all->count;
		     i++)
			if (all->at[i].is_statement || !only_statements)
				vec_push(function->debuginfo->arena, &rows, all->at[i]);
	}
	if (function->ranges.count > 1)
		vec_sort(&rows, by_address);
	return rows;
}

struct line_rows statement_rows(const struct function_copy *function)
{
	return rows_of(function, true);
}

struct source_place line_at(const struct function_copy *function, vaddr_t address)
{
	const struct line_rows *all = unit_rows(function->debuginfo, unit_of_copy(function));
	size_t after = vec_partition(row, all, row->address <= address);
	const struct line_row *row = after ? &all->at[after - 1] : NULL;

	return row && row->line && ranges_contain(&function->ranges, row->address)
		       ? (struct source_place){ row->path, row->line }
		       : (struct source_place){};
}

struct source_place statement_at(const struct function_copy *function, vaddr_t address)
{
	const struct line_rows *all = unit_rows(function->debuginfo, unit_of_copy(function));

	for (size_t i = vec_partition(row, all, row->address < address);
	     i < all->count && all->at[i].address == address; i++)
		if (all->at[i].is_statement && ranges_contain(&function->ranges, address))
			return (struct source_place){ all->at[i].path, all->at[i].line };
	return (struct source_place){};
}

struct line_rows all_line_rows(const struct function_copy *function)
{
	return rows_of(function, false);
}

struct line_rows inlined_call_rows(const struct function_copy *function)
{
	struct function_copies copies = copies_inlined_in(function);
	struct line_rows calls = {};

	vec_each(copy, &copies) {
		struct source_place call = call_site_of_copy(*copy);

		if (call.path && call.line)
			vec_push(function->debuginfo->arena, &calls,
				 (struct line_row){ .address = (*copy)->entry,
						    .path = call.path,
						    .line = call.line,
						    .view = (*copy)->view,
						    .called = *copy });
	}
	return calls;
}

struct file_search {
	const struct debuginfo *debuginfo;
	const char *tail;
	struct sieve sieve;
	struct found_rows {
		struct line_rows rows;
		bool is_complete; /* the skimming has answered, so libdw need not be asked */
	} * by_unit;
};

static bool may_name_file(const struct file_search *search, const struct unit *unit,
			  uint64_t line_offset)
{
	struct bytes program;
	struct reader header = line_header_at(unit, line_offset, &program);

	return sieve_passes(&search->sieve, (struct bytes){ header.at, header.left });
}

/*
 * Runs in any thread. A unit is done with if the sieve rejects its table, or the table lists no
 * such file, or its rows can be skimmed.
 */
static void skim_for_file(struct arena *thread_arena, size_t index, void *data)
{
	struct file_search *search = data;
	const struct unit *unit = &search->debuginfo->units.at[index];
	struct found_rows *found = &search->by_unit[index];
	struct unit_heading heading;
	struct source_files files;
	SCRATCH(scratch, thread_arena);

	if (!skim_heading(thread_arena, search->debuginfo, unit, &heading))
		return;
	found->is_complete = !may_name_file(search, unit, heading.line_offset) ||
			     (skim_source_files(scratch, unit, &heading, &files) &&
			      (!keep_source_files(thread_arena, &files, search->tail) ||
			       skim_rows(thread_arena, &files, &found->rows)));
}

static void ask_libdw_for_file(struct debuginfo *debuginfo, const struct file_search *search,
			       struct unit *unit, struct line_rows *rows)
{
	const struct line_rows *all;
	const char *last_path = NULL;
	bool matches = false;
	Dwarf_Die die;

	if (!unit_dies(debuginfo, unit, NULL, &die) ||
	    !may_name_file(search, unit, die_number(&die, DW_AT_stmt_list, UINT64_MAX)))
		return;
	all = unit_rows(debuginfo, unit);
	vec_each(row, all) {
		/* Rows of one file share their string, so the answer holds until that changes. */
		if (row->path != last_path)
			matches = path_ends_with(last_path = row->path, search->tail);
		if (matches)
			vec_push(debuginfo->arena, rows, *row);
	}
}

/*
 * False for the rows of code that the linker discarded. A row that starts no statement may be on
 * padding between functions, which no unit covers. unit_at() would read the ranges of every unit
 * before it gave up, so for those rows the binary is asked instead.
 */
static bool is_in_linked_code(struct debuginfo *debuginfo, const struct line_row *row)
{
	return row->is_statement ? unit_at(debuginfo, row->address) != NULL
				 : binary_is_code(debuginfo->binary, row->address);
}

struct line_rows debuginfo_file_rows(struct debuginfo *debuginfo, const char *tail)
{
	size_t count = debuginfo->main_unit_count;
	struct file_search search = { debuginfo, tail, sieve_for_file(debuginfo, base_name(tail)),
				      arena_alloc(debuginfo->arena, count,
						  sizeof(struct found_rows)) };
	struct line_rows rows = {};

	need_line_tables(debuginfo);
	if (!debuginfo->is_plain)
		run_pieces(debuginfo->arena, threads_for(debuginfo->main.line.size), count,
			   skim_for_file, &search);
	for (size_t i = 0; i < count; i++) {
		struct found_rows *found = &search.by_unit[i];

		if (!found->is_complete)
			ask_libdw_for_file(debuginfo, &search, &debuginfo->units.at[i],
					   &found->rows);
		vec_each(row, &found->rows)
			if (row->line && is_in_linked_code(debuginfo, row))
				vec_push(debuginfo->arena, &rows, *row);
	}
	vec_sort(&rows, by_address);
	return rows;
}

/*
 * clang flags the row at which the prologue ends. gcc does not, so take the first row after the
 * entry that has another line or column. The second row will not always do, because the code that
 * sets up a stack protector has a row of its own for the opening brace. Failing both, take any row
 * after the entry.
 */
vaddr_t prologue_end_of_copy(const struct function_copy *function)
{
	struct line_rows rows = statement_rows(function);
	const struct line_row *first = vec_find(row, &rows, row->address == function->entry);
	const struct line_row *end = vec_find(row, &rows, row->ends_prologue);

	if (!end && first)
		end = vec_find(row, &rows,
			       row->address > first->address &&
				       (row->line != first->line || row->column != first->column));
	end = end ?: vec_find(row, &rows, row->address > function->entry);
	return end ? end->address : 0;
}
