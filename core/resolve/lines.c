// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Source lines as places, so that each execution of a line is one hit.
 *
 * A line has many rows. Optimising gcc marks every copy of every statement's start, so the copies
 * of the line's first statement are the answer. Elsewhere a row is only where code of the line
 * resumes, and the answer is the rows that control can reach before any other.
 */
#include "base/match.h"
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

/* An unrolled loop repeats a row with the same column and the same first instruction. */
static bool repeats(const struct body *body, const struct owned_row *row,
		    const struct owned_row *first)
{
	const struct instruction *a = body_at(body, row->row.address),
				 *b = body_at(body, first->row.address);

	return a && b && a->operation == b->operation && row->row.column == first->row.column &&
	       instance_is_optimised(row->owner);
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
	if (marks.count > 1 &&
	    body_read(scratch, target->program, function->entry, &function->ranges, &body) &&
	    !body.undecoded)
		reached = first_reached(&body, &marks);
	if (!reached.count) {
		rows->count = 1;
		return;
	}
	vec_each(each, rows) {
		const struct instruction *first = body_at(&body, each->row.address);

		/* A while loop's opening jump leads straight to its condition. */
		if (vec_find(address, &reached, *address == each->row.address) &&
		    !(first->flow == FLOW_JUMP && first->target != first->address &&
		      vec_find(address, &reached, *address == first->target)))
			vec_push(scratch, &firsts, *each);
	}
	if (instance_is_optimised(function) && function->language != LANGUAGE_GO &&
	    vec_find(each, &firsts, body_loops_over(&body, each->row.address)))
		remark(resolver, SDTPROBE_WARNING,
		       "line %u is in a loop in %s; if the compiler unrolled that, several turns "
		       "make one hit",
		       rows->at[0].row.line, function->name);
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

static void add_line(struct resolver *resolver, struct target *target, const struct line_rows *rows,
		     unsigned int line, struct spots *spots)
{
	struct owner_cache cache = {};
	struct owned_rows owned = {};

	vec_each(row, rows) {
		const struct instance *owner =
			row->line == line ? row_owner(target, row, &cache) : NULL;

		if (owner)
			vec_push(resolver->arena, &owned, (struct owned_row){ *row, owner });
	}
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

static err_t no_code(struct resolver *resolver, const char *name, const struct line_rows *rows,
		     unsigned int base)
{
	const struct point *point = &resolver->spec->point;
	unsigned int wanted = base + point->line, below = 0, above = UINT32_MAX;
	struct strings nearest = {};

	vec_each(row, rows) {
		if (row->line < wanted)
			below = MAXIMUM(below, row->line);
		else if (row->line > wanted)
			above = MINIMUM(above, row->line);
	}
	if (below || base)
		vec_push(resolver->arena, &nearest,
			 text_format(resolver->arena, "%s:%u", name, MAXIMUM(below, base) - base));
	if (above != UINT32_MAX)
		vec_push(resolver->arena, &nearest,
			 text_format(resolver->arena, "%s:%u", name, above - base));
	return with_hint(fail(SDTPROBE_ENOTFOUND, "%s:%u has no code%s", name, point->line,
			      resolver->opts.no_inlines ? " outside inlined copies" : ""),
			 "the nearest lines that have some: %s",
			 strings_join(resolver->arena, &nearest, ", ", 2));
}

static const char *without_blanks(struct arena *arena, const char *text)
{
	TEXT(kept, arena);

	for (; *text; text++)
		if (!is_blank(*text) && !(*text == '\\' && is_blank(text[1])))
			text_add_char(&kept, *text);
	return text_string(&kept);
}

static err_t add_pattern(struct resolver *resolver, struct target *target,
			 const struct line_rows *rows, struct spots *spots)
{
	const char *pattern = without_blanks(resolver->arena, resolver->spec->point.pattern);
	struct strings text;
	struct map seen = {};

	if (!rows->count)
		return NULL;
	TRY(read_source(resolver, target, rows->at[0].path, &text));
	vec_each(row, rows)
		if (row->line && row->line <= text.count &&
		    set_add_number(resolver->arena, &seen, row->line) &&
		    glob_matches(pattern, without_blanks(resolver->arena, text.at[row->line - 1])))
			add_line(resolver, target, rows, row->line, spots);
	return NULL;
}

static err_t no_match(const struct point *point)
{
	return with_hint(fail(SDTPROBE_ENOTFOUND, "no line of %s that has code matches '%s'",
			      point->name, point->pattern),
			 "a pattern must match the whole line, blanks aside: try a * at its end");
}

err_t move_to_lines(struct resolver *resolver, struct subject *subject)
{
	const struct point *point = &resolver->spec->point;
	struct written_functions functions;
	struct spots spots = {};

	if (point->has_line && !point->line) {
		add_duplicated_entries(resolver, subject);
		return NULL;
	}
	TRY(find_written_functions(resolver, subject, &functions));
	vec_each(function, &functions) {
		if (point->pattern)
			TRY(add_pattern(resolver, function->target, &function->rows, &spots));
		else
			add_line(resolver, function->target, &function->rows,
				 function->place.line + point->line, &spots);
	}
	subject->spots = spots;
	if (spots.count)
		return NULL;
	return point->pattern ? no_match(point)
			      : no_code(resolver, subject->name, &functions.at[0].rows,
					functions.at[0].place.line);
}

/* main.work:3 reads like a file's line, but in Go it is a function's. */
static bool names_function(struct resolver *resolver, const char *name)
{
	struct target *target = resolver->targets->all.at[0];

	return symbols_find(target_symbols(target), name);
}

err_t find_file_lines(struct resolver *resolver, struct subjects *subjects)
{
	const struct point *point = &resolver->spec->point;
	struct subject subject = {};
	struct target *target;
	struct line_rows rows;
	err_t error = find_file_rows(resolver, point->name, &target, &rows);

	if (error && names_function(resolver, point->name)) {
		sdtprobe_error_free(error);
		TRY(find_functions(resolver, point, subjects));
		return move_to_lines(resolver, &subjects->at[0]);
	}
	TRY(error);
	if (point->pattern)
		TRY(add_pattern(resolver, target, &rows, &subject.spots));
	else
		add_line(resolver, target, &rows, point->line, &subject.spots);
	if (!subject.spots.count)
		return point->pattern ? no_match(point) : no_code(resolver, point->name, &rows, 0);
	add_duplicated_entries(resolver, &subject);
	subject.name = generic_name(resolver->arena, subject.spots.at[0].instance->name);
	subject.group = resolver->targets->group ?: group_for_file(resolver->arena, target->name);
	vec_push(resolver->arena, subjects, subject);
	return NULL;
}
