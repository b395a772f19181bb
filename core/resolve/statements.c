// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Source lines as places, so that each execution of a line is one hit.
 *
 * A line has many rows. Optimising gcc marks every copy of every statement's start, so the copies
 * of the line's first statement are the answer. Elsewhere a row is only where code of the line
 * resumes, and the answer is the rows that control can reach before any other.
 */
#include "code/paths.h"
#include "elf/names.h"
#include "resolve/source.h"

struct owned_row {
	struct line_row row;
	const struct instance *owner;
};

struct owned_rows VEC(struct owned_row);

static int by_owner(const void *a, const void *b)
{
	const struct owned_row *left = a, *right = b;

	return COMPARE(left->owner->entry, right->owner->entry) ?: COMPARE(left->owner, right->owner) ?:
		COMPARE(left->row.address, right->row.address) ?: COMPARE(left->row.view, right->row.view);
}

static void add_spot(struct resolver *resolver, struct target *target,
		     const struct owned_row *owned, struct spots *spots)
{
	const struct instance *owner = owned->owner;
	vaddr_t entry = instance_outermost(owner)->entry;
	struct spot spot = { .kind = SPOT_LINE,
			     .target = target,
			     .address = owned->row.address,
			     .entry = entry,
			     .symbol = symbols_function_at(target_symbols(target), entry),
			     .instance = owner,
			     .view = owned->row.view,
			     .line = owned->row.line };

	if (!vec_find(other, spots, other->address == spot.address && other->target == target))
		vec_push(resolver->arena, spots, spot);
}

/* The line that declares a function means its entry. */
static void add_entry(struct resolver *resolver, struct target *target,
		      const struct instance *owner, struct spots *spots)
{
	struct owned_row entry = { { .address = owner->entry, .view = owner->view }, owner };
	const struct symbol *symbol = symbols_function_at(target_symbols(target), owner->entry);
	enum part_kind kind = PART_WHOLE;
	size_t before = spots->count;

	if (!owner->parent && symbol) {
		split_suffixes(symbol->name, &kind);
		entry.row.address += symbol->entry_offset;
	}
	if (kind > PART_CLONE || owner->is_rejoined_part)
		return;
	add_spot(resolver, target, &entry, spots);
	if (spots->count > before) {
		vec_last(spots)->kind = owner->parent ? SPOT_INLINED : SPOT_ENTRY;
		vec_last(spots)->entry = entry.row.address;
	}
}

static void keep_first_statement(struct owned_rows *rows)
{
	unsigned int column = UINT32_MAX;

	vec_each(each, rows)
		column = MINIMUM(column, each->row.column);
	vec_keep(each, rows, each->row.column == column);
}

static bool is_within(const struct instance *inner, const struct instance *outer)
{
	while (inner && inner->parent != outer)
		inner = inner->parent;
	return inner;
}

/* A macro's statements all have one place. An execution begins where control comes from another
 * line. */
static void drop_continuations(struct resolver *resolver, struct target *target,
			       struct owned_rows *rows)
{
	const struct owned_row first = rows->at[0];
	const struct instance *function = instance_outermost(first.owner);
	struct addresses marks = {}, others = {}, reached;
	SCRATCH(scratch, resolver->arena);
	struct owner_cache owners = {};
	struct line_rows all;
	struct body body;

	if (rows->count == 1 ||
	    !body_read(scratch, target->program, function->entry, &function->ranges, &body) ||
	    body.undecoded)
		return;
	all = instance_rows(function);
	vec_keep(row, &all,
		 (row->line != first.row.line || !equal(row->path, first.row.path)) &&
			 !is_within(row_owner(target, row, &owners), first.owner));
	vec_each(each, rows)
		vec_push(scratch, &marks, each->row.address);
	/* A row that a mark follows at its own address leads only to that mark. */
	vec_each(row, &all)
		if (!vec_find(each, rows,
			      each->row.address == row->address && each->row.view > row->view))
			vec_push(scratch, &others, row->address);
	reached = first_reached_from(&body, &marks, &others);
	if (reached.count)
		vec_keep(each, rows,
			 vec_find(address, &reached, *address == each->row.address) ||
				 vec_find(row, &all,
					  row->address == each->row.address &&
						  row->view < each->row.view));
}

/* An unrolled loop repeats a row with the same column and first instruction. Go unrolls none. */
static bool repeats(const struct body *body, const struct owned_row *row,
		    const struct owned_row *first)
{
	const struct instruction *a = body_at(body, row->row.address),
				 *b = body_at(body, first->row.address);

	return a && b && a->operation == b->operation && row->row.column == first->row.column &&
	       !first->row.is_call && row->owner->language != LANGUAGE_GO &&
	       instance_is_optimised(row->owner);
}

static bool call_seems_repeated(const struct owned_row *call, const struct body *body,
				const struct addresses *reached)
{
	struct instances copies = {};

	if (call->row.is_call)
		copies = instance_inlines(instance_outermost(call->owner));
	return vec_find(copy, &copies,
			(*copy)->parent == call->owner &&
				ranges_contain(&(*copy)->ranges, call->row.address) &&
				copy_seems_repeated(*copy, call->row.address, body, reached));
}

static void warn_of_unrolling(struct resolver *resolver, unsigned int line, const char *function)
{
	remark_on_site(
		resolver, SDTPROBE_WARNING, "unrolled line",
		"line %u seems to be in a loop in %s; if the compiler unrolled that, several turns "
		"make one hit",
		line, function);
}

static void keep_first_reached(struct resolver *resolver, struct target *target,
			       struct owned_rows *rows)
{
	const struct instance *function = instance_outermost(rows->at[0].owner);
	SCRATCH(scratch, resolver->arena);
	struct addresses marks = {}, reached = {};
	struct owned_rows firsts = {};
	struct body body;

	vec_each(each, rows)
		vec_push(scratch, &marks, each->row.address);
	if ((marks.count > 1 || rows->at[0].row.is_call) &&
	    body_read(scratch, target->program, function->entry, &function->ranges, &body) &&
	    !body.undecoded)
		reached = first_reached(&body, &marks);
	if (!reached.count) {
		rows->count = 1;
		return;
	}
	/* A while loop's opening jump, or a load moved up into one branch, would count twice. */
	vec_each(each, rows)
		if (vec_find(address, &reached, *address == each->row.address) &&
		    !leads_straight_to(&body, each->row.address, &reached))
			vec_push(scratch, &firsts, *each);
	if (instance_is_optimised(function) && function->language != LANGUAGE_GO &&
	    vec_find(each, &firsts,
		     body_loops_over(&body, each->row.address) ||
			     call_seems_repeated(each, &body, &reached)))
		warn_of_unrolling(resolver, rows->at[0].row.line, function->name);
	vec_keep(each, rows,
		 vec_find(first, &firsts,
			  first->row.address == each->row.address || repeats(&body, each, first)));
}

static void add_owned_rows(struct resolver *resolver, struct target *target, struct owned_rows rows,
			   struct spots *spots)
{
	const struct instance *owner = rows.at[0].owner;

	if (owner->parent && resolver->opts.no_inlines)
		return;
	if (rows.at[0].row.line == instance_declaration(owner).line)
		return add_entry(resolver, target, owner, spots);
	/* gcc drops the marks of some functions under LTO. */
	if (owner->is_from_gcc && instance_is_optimised(owner) &&
	    vec_find(each, &rows, each->row.is_marker)) {
		keep_first_statement(&rows);
		drop_continuations(resolver, target, &rows);
	} else {
		keep_first_reached(resolver, target, &rows);
	}
	vec_each(each, &rows)
		add_spot(resolver, target, each, spots);
}

/* clang -gline-tables-only describes no function that has nothing inlined in it. */
static void add_undescribed_rows(struct resolver *resolver, struct target *target,
				 const struct line_rows *rows, struct spots *spots)
{
	for (size_t next = 0; next < rows->count;) {
		const struct line_row *first = &rows->at[next++];
		const struct symbol *symbol =
			symbols_function_at(target_symbols(target), first->address);
		SCRATCH(scratch, resolver->arena);
		struct addresses marks = {};
		struct body body;

		if (!symbol || !body_read(scratch, target->program, first->address, NULL, &body) ||
		    body.undecoded)
			continue;
		vec_push(scratch, &marks, first->address);
		for (; next < rows->count && ranges_contain(&body.ranges, rows->at[next].address);
		     next++)
			vec_push(scratch, &marks, rows->at[next].address);
		marks = first_reached(&body, &marks);
		if (vec_find(mark, &marks, body_loops_over(&body, *mark)))
			warn_of_unrolling(resolver, first->line, symbol->name);
		vec_each(mark, &marks)
			vec_push(resolver->arena, spots,
				 (struct spot){ .kind = SPOT_LINE,
						.target = target,
						.address = *mark,
						.entry = symbol_entry(symbol),
						.symbol = symbol,
						.line = first->line });
	}
}

static bool is_written_within_line(const struct owned_row *owned)
{
	return is_closure(owned->owner) &&
	       instance_declaration(owned->owner).line == owned->row.line;
}

/* Calls of a lambda are not executions of the statement that it is written in. */
static void prefer_statement_to_lambda(struct resolver *resolver, struct owned_rows *rows)
{
	const struct owned_row *lambda = vec_find(each, rows, is_written_within_line(each));

	if (!lambda || !vec_find(each, rows, !is_written_within_line(each)))
		return;
	remark(resolver, SDTPROBE_NOTE,
	       "probing the statement on line %u, and not the lambda that begins there",
	       lambda->row.line);
	vec_keep(each, rows, !is_written_within_line(each));
}

void add_line(struct resolver *resolver, struct target *target, const struct line_rows *rows,
	      unsigned int line, struct spots *spots)
{
	struct owner_cache cache = {};
	struct line_rows undescribed = {};
	struct owned_rows owned = {};

	vec_each(row, rows) {
		const struct instance *owner =
			row->line == line ? row_owner(target, row, &cache) : NULL;

		if (owner)
			vec_push(resolver->arena, &owned, (struct owned_row){ *row, owner });
		else if (row->line == line)
			vec_push(resolver->arena, &undescribed, *row);
	}
	if (undescribed.count && debuginfo_may_be_from_llvm(target->debuginfo))
		add_undescribed_rows(resolver, target, &undescribed, spots);
	prefer_statement_to_lambda(resolver, &owned);
	vec_sort(&owned, by_owner);
	for (size_t start = 0, end; start < owned.count; start = end) {
		for (end = start;
		     end < owned.count && owned.at[end].owner == owned.at[start].owner;)
			end++;
		add_owned_rows(resolver, target,
			       (struct owned_rows){ .at = owned.at + start, .count = end - start },
			       spots);
	}
}
