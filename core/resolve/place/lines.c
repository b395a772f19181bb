// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Works out which source lines a point means, and explains it when they have no code. Choosing the
 * instructions to probe for each line is left to add_line(), in statements.c.
 */
#include "resolve/place/lines.h"

#include "base/match.h"
#include "program/elf/names.h"
#include "resolve/place/functions.h"
#include "resolve/place/go_wrappers.h"
#include "resolve/place/inlined_calls.h"
#include "resolve/place/source.h"

/*
 * The error for a line without code, with the nearest lines that have some. @base is the function's
 * line for FUNCTION:N, and 0 for FILE:LINE.
 */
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

/* Patterns ignore blanks, escaped ones too, so both sides are compared without them. */
static const char *without_blanks(struct arena *arena, const char *text)
{
	TEXT(kept, arena);

	for (; *text; text++)
		if (!is_blank(*text) && !(*text == '\\' && is_blank(text[1])))
			text_add_char(&kept, *text);
	return text_string(&kept);
}

/* Adds the spots of each line that has one of @rows and whose text matches the pattern. */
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
			 "a pattern must match the whole line, blanks aside%s",
			 ends_with(point->pattern, "*") ? "" : ": try a * at its end");
}

/*
 * FUNCTION:N may have no code because it is past the function's end, or in a lambda within it.
 * Fails with that explanation if the line has code in another function.
 */
static err_t check_not_elsewhere(struct resolver *resolver, const struct written_function *function)
{
	unsigned int line = function->place.line + resolver->spec->point.line;
	struct line_rows rows =
		debuginfo_file_rows(function->target->debuginfo, function->place.path);
	const struct line_row *row = vec_find(each, &rows, each->line == line);
	const struct function_copy *owner =
		row ? row_owner(function->target, row, &(struct owner_cache){}) : NULL;

	if (!owner || resolver->opts.no_inlines || equal(owner->name, function->name))
		return NULL;
	return with_hint(fail(SDTPROBE_ENOTFOUND, "%s:%u has no code in %s itself, but in %s",
			      function->name, resolver->spec->point.line, function->name,
			      *owner->name ? owner->name : "a lambda"),
			 "that is %s:%u", base_name(function->place.path), line);
}

err_t move_to_lines(struct resolver *resolver, struct subject *subject)
{
	const struct point *point = &resolver->spec->point;
	struct written_functions functions;
	struct spots spots = {};

	/* FUNCTION:0 is the entry, which needs no line table. */
	if (point->has_line && !point->line) {
		move_to_call_starts(resolver, subject);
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
	if (point->pattern)
		return no_match(point);
	if (!resolver->policy.is_hurried)
		TRY(check_not_elsewhere(resolver, &functions.at[0]));
	return no_code(resolver, subject->name, &functions.at[0].rows, functions.at[0].place.line);
}

/* Whether what was parsed as a file is a function's name, as in Go's main.work:3. */
static bool names_function(struct resolver *resolver, const char *name)
{
	struct target *target = resolver->targets->all.at[0];

	return symbols_find(target_symbols(target), name);
}

static err_t add_file_lines(struct resolver *resolver, struct target *target,
			    const struct line_rows *rows, struct spots *spots)
{
	if (resolver->spec->point.pattern)
		return add_pattern(resolver, target, rows, spots);
	add_line(resolver, target, rows, resolver->spec->point.line, spots);
	return NULL;
}

/* The other builds of a library have the same lines, if they have debug information at all. */
static err_t add_lines_of_variants(struct resolver *resolver, const struct target *found,
				   struct spots *spots)
{
	const struct target_set *set = resolver->targets;

	for (size_t i = 0; target_set_has_variants(set) && i < set->all.count; i++) {
		struct target_set alone = { .all = { .at = &set->all.at[i], .count = 1 } };
		struct resolver one = *resolver;
		struct target *variant;
		struct line_rows rows;
		err_t error;

		if (set->all.at[i] == found)
			continue;
		one.targets = &alone;
		error = find_file_rows(&one, resolver->spec->point.name, &variant, &rows);
		if (error)
			remark(resolver, SDTPROBE_WARNING,
			       "a processor that gets %s will have no hits: %s",
			       set->all.at[i]->name, error_text(resolver->arena, error));
		else
			TRY(add_file_lines(resolver, variant, &rows, spots));
	}
	return NULL;
}

err_t find_file_lines(struct resolver *resolver, struct subjects *subjects)
{
	const struct point *point = &resolver->spec->point;
	struct subject subject = {};
	const struct spot *first;
	struct target *target;
	struct line_rows rows;
	err_t error = find_file_rows(resolver, point->name, &target, &rows);

	if (error && names_function(resolver, point->name)) {
		sdtprobe_error_free(error);
		TRY(find_functions(resolver, point, subjects));
		return move_to_lines(resolver, &subjects->at[0]);
	}
	TRY(error);
	TRY(add_file_lines(resolver, target, &rows, &subject.spots));
	TRY(add_lines_of_variants(resolver, target, &subject.spots));
	if (!subject.spots.count)
		return point->pattern ? no_match(point) : no_code(resolver, point->name, &rows, 0);
	drop_lines_of_go_wrappers(&subject.spots);
	move_to_call_starts(resolver, &subject);
	/* The event is named after the function that holds the first spot. */
	first = subject.spots.at;
	subject.name = generic_name(
		resolver->arena,
		first->copy ? first->copy->name
			    : source_name(resolver->arena, first->symbol->name, false));
	subject.group = group_for_target(resolver->arena, resolver->targets, target);
	vec_push(resolver->arena, subjects, subject);
	return NULL;
}
