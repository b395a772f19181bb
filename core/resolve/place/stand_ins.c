// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds a stand-in for a line without code: another place that runs just as often.
 *
 * A simple statement often leaves neither an instruction nor a mark, in all copies of its function
 * or only in some. It still runs, and the user wants to know how often:
 *
 *	10	open_log();
 *	11	count = 0;		no row: the 0 is folded into the later uses
 *	12	read_header(file);
 *
 * Nothing between lines 11 and 12 can branch, so a probe on line 12 counts line 11 too. The values
 * there are those of line 12, so the spot records that it is a stand-in.
 *
 * For each optimised copy that lacks the line, these are tried in order:
 *
 * 1. The statements after it, and then those before it, as far as the source shows no branch
 *    between (straight_runs.c). This needs the source file, as it was when it was compiled.
 * 2. If the line declares a variable, the rest of the variable's block. DWARF gives the block's
 *    addresses, so this needs no source.
 *
 * If some copies get a spot and others none, a warning says that the count may be too low.
 */
#include "program/elf/names.h"
#include "resolve/place/statements.h"
#include "resolve/place/straight_runs.h"

/* Rows that are more lines than this from the wanted line are not looked at. */
#define NEARBY_LINES 100

/*
 * Whether @text is likely to be the source that was compiled. A row's column is where some token
 * starts, and in a file that was edited since, many are not. One misfit in fifty is tolerated.
 */
static bool source_fits_rows(const struct strings *text, const struct line_search *search)
{
	size_t compared = 0, misfits = 0;

	vec_each(row, search->rows) {
		const char *line = row->line - 1 < text->count ? text->at[row->line - 1] : "";

		if (!row->column || row->line + NEARBY_LINES < search->line ||
		    row->line > search->line + NEARBY_LINES)
			continue;
		compared++;
		misfits += row->column > strlen(line) || is_blank(line[row->column - 1]) ||
			   (row->column > 1 && is_word_char(line[row->column - 1]) &&
			    is_word_char(line[row->column - 2]));
	}
	return compared && misfits <= compared / 50;
}

/* The lines that may stand in, best first. There are none without a source that can be trusted. */
static struct line_numbers neighbouring_lines(const struct line_search *search)
{
	struct resolver *resolver = search->resolver;
	struct strings text;

	if (!search->rows->count ||
	    !read_local_source(resolver, search->target, search->rows->at[0].path, &text) ||
	    !source_fits_rows(&text, search))
		return (struct line_numbers){};
	return straight_run_around(resolver->arena, &text, search->line);
}

/*
 * The line of @owner's own text that an instruction belongs to. For the code of an inlined
 * call, that is the line of the call. 0 if the instruction is not within @owner, or not from
 * the file @path.
 */
static unsigned int line_within(const struct origin *origin, const struct function_copy *owner,
				const char *path)
{
	struct source_place place = { origin->path, origin->line };
	const struct function_copy *copy = origin->copy;

	if (copy != owner) {
		while (copy && copy->parent != owner)
			copy = copy->parent;
		place = copy ? call_site_of_copy(copy) : (struct source_place){};
	}
	return equal(place.path, path) ? place.line : 0;
}

/*
 * If the line declares a variable in @copy, probes where the later lines of its block begin. That
 * code is treated as one construct, which must have a single start: with several ways in, some may
 * be jumps past the declaration. False if no spot was added.
 */
static bool add_rest_of_block(struct line_search *search, const struct function_copy *copy)
{
	SCRATCH(scratch, search->resolver->arena);
	struct ranges scope = declaring_scope(scratch, copy, search->line);
	const char *path = declaration_of_copy(copy).path;
	struct spot model = line_spot(search, copy);
	struct construct construct;
	struct outline outline;
	struct starts starts;

	if (!scope.count || !outline_read(search->resolver, scratch, search->target,
					  outermost_copy(copy), &outline))
		return false;
	construct = outline_construct(&outline);
	construct.may_be_unrolled = false;
	construct.ignores_joins = true;
	vec_each(each, &outline.graph.body.instructions)
		if (each->flow != FLOW_RETURN && ranges_contain(&scope, each->address) &&
		    line_within(outline_origin(&outline, each), copy, path) > search->line)
			add_clue(&outline, &construct, CLUE_INSTRUCTION, each->address, 0);
	starts = find_starts(scratch, &construct);
	if (starts.all.count != 1)
		return false;
	model.stand_in = search->line + 1;
	add_starts(search->resolver, &starts, &model, text_format(scratch, "line %u", search->line),
		   search->spots);
	return true;
}

/*
 * A copy of the function that declares a variable on the line, or NULL. The line has no row to tell
 * its function by, so the owners of the rows on the next lines are asked.
 */
static const struct function_copy *declaring_function(const struct line_search *search)
{
	SCRATCH(scratch, search->resolver->arena);
	struct owner_cache owners = {};
	struct map seen = {};

	vec_each(row, search->rows) {
		const struct function_copy *owner = NULL;

		if (row->line > search->line && row->line - search->line < NEARBY_LINES)
			owner = row_owner(search->target, row, &owners);
		if (owner && set_add_number(scratch, &seen, (uintptr_t)owner) &&
		    equal(declaration_of_copy(owner).path, row->path) &&
		    declaring_scope(scratch, owner, search->line).count)
			return owner;
	}
	return NULL;
}

/*
 * The copies of the line's function that still need a stand-in: those that are optimised, are whole
 * calls and have no spot yet. @all gets the number of all its copies, for the warning.
 */
static struct function_copies unplaced_copies(const struct line_search *search, size_t *all)
{
	struct source_place declared = declaration_of_copy(search->function);
	struct resolver *resolver = search->resolver;
	struct function_copies copies = debuginfo_named(
		search->target->debuginfo, generic_name(resolver->arena, search->function->name));

	vec_keep(copy, &copies,
		 declaration_of_copy(*copy).line == declared.line &&
			 equal(declaration_of_copy(*copy).path, declared.path));
	*all = copies.count;
	vec_keep(copy, &copies,
		 may_need_stand_in(search, *copy) && !(*copy)->is_rejoined_part &&
			 !(*copy)->is_trampoline &&
			 !((*copy)->parent && resolver->opts.no_inlines) &&
			 copy_is_optimised(*copy));
	return copies;
}

void add_stand_ins(struct line_search *search)
{
	size_t all;
	struct function_copies unplaced;
	struct line_numbers run;

	if (search->function && !unplaced_copies(search, &all).count)
		return;
	run = neighbouring_lines(search);
	vec_each(line, &run)
		add_spots_of_line(search, *line);
	search->function = search->function ?: declaring_function(search);
	if (!search->function)
		return;
	unplaced = unplaced_copies(search, &all);
	vec_keep(copy, &unplaced, !add_rest_of_block(search, *copy));
	if (unplaced.count && search->spots->count)
		remark(search->resolver, SDTPROBE_WARNING,
		       "the count of line %u may be too low: it has no code in %zu of the %zu "
		       "copies of %s",
		       search->line, unplaced.count, all,
		       brief_name(search->resolver, search->function));
}
