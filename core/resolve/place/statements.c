// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Chooses the places at which to probe a source line, so that each execution of it is one hit.
 *
 * The problem. The line table maps addresses to lines, and a line has any number of rows there.
 * Nothing in it says which of them together see each execution once. Take line 5 of this:
 *
 *	 2	static inline void show(int n)
 *	 3	{
 *	 4		int twice = 2 * n;
 *	 5		put(twice);
 *	 6	}
 *	 7	void work(int a, int b)
 *	 8	{
 *	 9		show(a);
 *	10		show(b);
 *	11	}
 *
 * gcc 12 at -O2 gives it five rows. The view orders the rows that share an address.
 *
 *	address	view	statement	instruction		owner
 *	0x0	4	yes		none: a mark		show() on line 9
 *	0x5	0			call put		show() on line 9
 *	0xa	0			none			show() on line 9
 *	0xa	4	yes		none: a mark		show() on line 10
 *	0xe	0			jmp put			show() on line 10
 *
 * The line runs twice in each call of work(). A probe on the lowest address would count one, and
 * probes on all the addresses four. The places are the two marks, 0x0 and 0xa. clang writes no
 * marks, and its statement rows may come several times in one execution, so there the places have
 * to be worked out from the instructions.
 *
 * The method. A row's "owner" is the copy, inlined or out of line, of the function in whose text
 * the line is written. A copy's "host" is the out-of-line function that holds its code.
 *
 * 1. Collect the line's rows, and find the owner of each (row_owner() in source.c).
 * 2. If the line is the one that declares the owner, it means the owner's entry.
 * 3. Group the other rows by host, whose code is then decoded once (outline.c), and by owner.
 * 4. In each owner the line is one construct. line_clues.c turns its rows into clues, and
 *    program/starts/executions.c finds the starts. Each start becomes a spot, each doubt a warning.
 * 5. In a copy where the line has no code, another line that runs as often may be probed in its
 *    place. stand_ins.c picks such "stand-ins", and they go through steps 1, 3 and 4 in turn.
 *
 * Where a host cannot be decoded, the line's first statement row in each owner is taken unchecked.
 */
#include "resolve/place/statements.h"

#include "program/elf/names.h"
#include "resolve/place/line_clues.h"

/* By host, then by owner, and then in the order of the line table. */
static int by_owner(const void *a, const void *b)
{
	const struct owned_row *left = a, *right = b;
	int order =
		COMPARE(outermost_copy(left->owner)->entry, outermost_copy(right->owner)->entry);

	order = order ?: COMPARE(left->owner->entry, right->owner->entry);
	order = order ?: COMPARE(left->owner, right->owner);
	order = order ?: COMPARE(left->row.address, right->row.address);
	return order ?: COMPARE(left->row.view, right->row.view);
}

struct spot line_spot(const struct line_search *search, const struct function_copy *owner)
{
	vaddr_t entry = outermost_copy(owner)->entry;

	return (struct spot){ .kind = SPOT_LINE,
			      .target = search->target,
			      .entry = entry,
			      .symbol = symbols_function_at(target_symbols(search->target), entry),
			      .copy = owner,
			      .line = search->line };
}

/*
 * The line that declares a function means its entry. The parts that gcc splits off a function have
 * that line too, but they are not where a call begins, so they get no spot.
 */
static void add_entry(struct line_search *search, const struct function_copy *owner)
{
	struct spot spot = line_spot(search, owner);
	enum part_kind kind = PART_WHOLE;

	spot.kind = owner->parent ? SPOT_INLINED : SPOT_ENTRY;
	spot.address = owner->entry;
	spot.view = owner->view;
	if (!owner->parent && spot.symbol) {
		split_suffixes(spot.symbol->name, &kind);
		spot.address += spot.symbol->entry_offset;
	}
	spot.entry = spot.address;
	if (kind <= PART_CLONE && !owner->is_rejoined_part)
		vec_push(search->resolver->arena, search->spots, spot);
}

bool may_need_stand_in(const struct line_search *search, const struct function_copy *copy)
{
	return !map_get_number(&search->placed, (uintptr_t)copy) && !is_merged_copy(copy) &&
	       !map_get_number(&search->merging_hosts, (uintptr_t)outermost_copy(copy));
}

/*
 * The fallback for when the code is not analysed, or shows nothing: probes the first of @rows that
 * begins a statement, or else the very first.
 */
static void add_first_row(struct line_search *search, const struct owned_rows *rows)
{
	const struct owned_row *first = vec_find(each, rows, each->row.is_statement) ?: rows->at;
	struct spot spot = line_spot(search, first->owner);

	spot.address = first->row.address;
	spot.view = first->row.view;
	set_add_number(search->resolver->arena, &search->placed, (uintptr_t)first->owner);
	vec_push(search->resolver->arena, search->spots, spot);
}

/*
 * Whether the construct, a line near the one that was asked for, may be probed in its place. An
 * earlier line must always go on to that one, and so must all the lines between. They are tried
 * nearest first, so the first that may not finish rules out the rest in this copy.
 */
static bool can_stand_in(struct line_search *search, const struct outline *outline,
			 const struct construct *construct)
{
	uintptr_t copy = (uintptr_t)construct->line->copy;

	if (!outline->is_optimised || !may_need_stand_in(search, construct->line->copy))
		return false;
	if (construct->line->line > search->line)
		return true;
	if (may_not_finish(outline, construct))
		set_add_number(search->resolver->arena, &search->cut_off, copy);
	return !map_get_number(&search->cut_off, copy);
}

/* Step 4, for @rows that all have one line and one owner. */
static void add_line_in_copy(struct line_search *search, const struct outline *outline,
			     const struct owned_rows *rows, unsigned int first_column)
{
	const struct function_copy *owner = rows->at[0].owner;
	struct origin line = { owner, rows->at[0].row.path, rows->at[0].row.line, 0 };
	struct construct construct = outline_construct(outline);
	struct spot model = line_spot(search, owner);
	struct starts starts;

	construct.line = &line;
	add_clues_of_line(outline, rows, first_column, &construct);
	model.stand_in = line.line == search->line ? 0 : line.line;
	if (model.stand_in && !can_stand_in(search, outline, &construct))
		return;
	/* LLVM's row for an opening brace has no instruction if the function needs no prologue. */
	if (!construct.clues.count && !outline->has_marks && !model.stand_in)
		return add_first_row(search, rows);
	starts = find_starts(outline->arena, &construct);
	starts.doubts |= line_doubts(outline, owner, &construct, &starts);
	if (starts.all.count && is_merged_copy(owner))
		set_add_number(search->resolver->arena, &search->merging_hosts,
			       (uintptr_t)outline->function);
	/* A stand-in that has no start here leaves the copy to the next candidate. */
	if (starts.all.count || !model.stand_in)
		set_add_number(search->resolver->arena, &search->placed, (uintptr_t)owner);
	add_starts(search->resolver, &starts, &model,
		   text_format(outline->arena, "line %u", search->line), search->spots);
}

/* Takes the rows of one owner, or of a whole host, from the front of the sorted @rows. */
static struct owned_rows take_rows(struct owned_rows *rows, bool whole_host)
{
	struct owned_rows taken = { .at = rows->at };
	const struct function_copy *owner = rows->at[0].owner;

	for (;
	     rows->count && (whole_host ? outermost_copy(rows->at[0].owner) == outermost_copy(owner)
					: rows->at[0].owner == owner);
	     rows->at++, rows->count--)
		taken.count++;
	return taken;
}

/*
 * Whether a host's rows have a single owner, and a single statement row, which is gcc's mark of the
 * line's first statement. Decoding the host would then hardly ever change the answer.
 */
static bool is_plainly_marked(const struct owned_rows *rows, unsigned int first_column)
{
	const struct owned_row *mark = vec_find(each, rows, each->row.is_statement);

	return mark && mark->row.is_mark && mark->row.column == first_column &&
	       mark->owner->is_from_gcc &&
	       !vec_find(each, rows,
			 each->owner != mark->owner || (each != mark && each->row.is_statement));
}

/* Step 3, for the rows of one host. */
static void add_line_in_host(struct line_search *search, struct owned_rows rows,
			     unsigned int first_column)
{
	SCRATCH(scratch, search->resolver->arena);
	struct outline outline;
	bool is_decoded = outline_read(search->resolver, scratch, search->target,
				       outermost_copy(rows.at[0].owner), &outline);

	if (is_decoded && outline.has_marks) {
		vec_each(each, &rows)
			correct_owner(&outline, each);
		vec_sort(&rows, by_owner);
	}
	while (rows.count) {
		struct owned_rows own = take_rows(&rows, false);

		if (map_get_number(&search->placed, (uintptr_t)own.at[0].owner))
			continue;
		if (is_decoded)
			add_line_in_copy(search, &outline, &own, first_column);
		else if (own.at[0].row.line == search->line)
			add_first_row(search, &own);
	}
}

/*
 * For rows that have no owner. With -gline-tables-only, clang describes no function that has
 * nothing inlined in it, so the symbol table has to say which function a row is in.
 */
static void add_undescribed_rows(struct line_search *search, const struct owned_rows *rows)
{
	struct target *target = search->target;

	for (size_t next = 0; next < rows->count;) {
		struct owned_rows own = { .at = &rows->at[next++], .count = 1 };
		struct origin line = { .path = own.at[0].row.path, .line = search->line };
		struct spot model = { .kind = SPOT_LINE, .target = target, .line = search->line };
		SCRATCH(scratch, search->resolver->arena);
		struct construct construct;
		struct outline outline;
		struct starts starts;

		model.symbol = symbols_function_at(target_symbols(target), own.at[0].row.address);
		if (!model.symbol ||
		    !outline_read_undescribed(scratch, target, model.symbol->address, search->rows,
					      &outline))
			continue;
		model.entry = symbol_entry(model.symbol);
		for (; next < rows->count &&
		       ranges_contain(&outline.graph.body.ranges, rows->at[next].row.address);
		     next++)
			own.count++;
		construct = outline_construct(&outline);
		construct.line = &line;
		add_clues_of_line(&outline, &own, 0, &construct);
		starts = find_starts(scratch, &construct);
		add_starts(search->resolver, &starts, &model,
			   text_format(scratch, "line %u", search->line), search->spots);
	}
}

static bool is_declaration_line(const struct owned_row *owned)
{
	return declaration_of_copy(owned->owner).line == owned->row.line;
}

/* Whether the row belongs to a lambda, or another closure, that begins on the row's own line. */
static bool is_of_lambda_on_line(const struct owned_row *owned)
{
	return is_closure(owned->owner) && is_declaration_line(owned);
}

/*
 * A line such as "sort(a, b, [](int x, int y) { return x < y; });" has rows of both the statement
 * and the lambda. Calls of the lambda are not executions of the statement, so its rows are dropped.
 */
static void prefer_statement_to_lambda(struct resolver *resolver, struct owned_rows *rows)
{
	const struct owned_row *lambda = vec_find(each, rows, is_of_lambda_on_line(each));

	if (!lambda || !vec_find(each, rows, !is_of_lambda_on_line(each)))
		return;
	remark(resolver, SDTPROBE_NOTE,
	       "probing the statement on line %u, and not the lambda that begins there",
	       lambda->row.line);
	vec_keep(each, rows, !is_of_lambda_on_line(each));
}

void add_spots_of_line(struct line_search *search, unsigned int line)
{
	struct resolver *resolver = search->resolver;
	unsigned int first_column = UINT32_MAX;
	struct owner_cache cache = {};
	struct owned_rows owned = {}, undescribed = {};

	vec_each(row, search->rows) {
		const struct function_copy *owner =
			row->line == line ? row_owner(search->target, row, &cache) : NULL;

		if (owner && (!owner->parent || !resolver->opts.no_inlines))
			vec_push(resolver->arena, &owned, (struct owned_row){ *row, owner });
		else if (!owner && row->line == line && line == search->line)
			vec_push(resolver->arena, &undescribed, (struct owned_row){ .row = *row });
	}
	if (undescribed.count && debuginfo_may_be_from_llvm(search->target->debuginfo))
		add_undescribed_rows(search, &undescribed);
	prefer_statement_to_lambda(resolver, &owned);
	vec_each(each, &owned) {
		if (is_declaration_line(each) && line == search->line &&
		    set_add_number(resolver->arena, &search->placed, (uintptr_t)each->owner))
			add_entry(search, each->owner);
		/* Of several statements on the line, the leftmost is the one to count. */
		if (each->row.is_statement)
			first_column = MINIMUM(first_column, each->row.column);
	}
	vec_keep(each, &owned, !is_declaration_line(each));
	vec_sort(&owned, by_owner);
	search->function = search->function ?: owned.count ? owned.at[0].owner : NULL;
	search->is_marked |=
		vec_find(each, &owned, each->row.is_mark && each->owner->is_from_gcc) != NULL;
	for (size_t hosts = 0; owned.count; hosts++) {
		struct owned_rows hosted = take_rows(&owned, true);

		if (hosts >= MOST_CHECKED_FUNCTIONS && line == search->line &&
		    is_plainly_marked(&hosted, first_column))
			add_first_row(search, &hosted);
		else
			add_line_in_host(search, hosted, first_column);
	}
}

void add_line(struct resolver *resolver, struct target *target, const struct line_rows *rows,
	      unsigned int line, struct spots *spots)
{
	struct spots own = {};
	struct line_search search = {
		.resolver = resolver, .target = target, .rows = rows, .line = line, .spots = &own
	};

	add_spots_of_line(&search, line);
	/*
	 * gcc's mark outlasts its statement's code. So if the line has a mark in any copy, a copy
	 * without one never runs the line, and needs no stand-in. Nor is one sought if the line was
	 * found only as an entry, or in functions that DWARF does not describe.
	 */
	if (!search.is_marked && (search.function || !own.count))
		add_stand_ins(&search);
	if (vec_find(spot, &own, spot->stand_in))
		remark(resolver, SDTPROBE_NOTE,
		       "where line %u has no code of its own, the statement next to it is "
		       "probed",
		       line);
	vec_each(spot, &own)
		vec_push(resolver->arena, spots, *spot);
}
