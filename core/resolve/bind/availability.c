// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/availability.h"

#include "resolve/bind/ask_engine.h"

#define MOST_LINES 256

static bool is_capturable(const struct variable *variable, const void *data)
{
	const struct resolver *resolver = data;
	struct location location = variable->location;

	limit_to_engine(resolver->arena, resolver->engine, &location);
	return !why_uncapturable(resolver->arena, resolver->engine, &location, variable->type);
}

struct ranges available_ranges(const struct scope *scope, const struct variable *variable)
{
	struct code_point point = spot_point(scope->spot);

	return debuginfo_availability(scope->resolver->arena, &point, variable, is_capturable,
				      scope->resolver);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const unsigned int *)a, *(const unsigned int *)b);
}

const char *available_lines(const struct scope *scope, const struct variable *variable)
{
	struct resolver *resolver = scope->resolver;
	struct spot *spot = scope->spot;
	struct code_point point = spot_point(spot);
	struct VEC(unsigned int) lines = {};
	struct strings spans = {};
	struct source_place place;
	struct line_rows rows;
	struct ranges ranges;

	if (!point.copy || variable->kind == VARIABLE_GLOBAL || is_at_return(spot))
		return NULL;
	ranges = available_ranges(scope, variable);
	place = declaration_of_copy(point.copy);
	rows = statement_rows(outermost_copy(point.copy));
	vec_each(row, &rows) {
		struct code_point there = { .copy = point.copy,
					    .address = row->address,
					    .view = row->view,
					    .line = row->line };
		struct variables visible;

		if (!ranges_contain(&ranges, row->address) || !equal(row->path, place.path) ||
		    row->line < place.line || lines.count > MOST_LINES)
			continue;
		/*
		 * A range knows nothing of views or of scopes, so each line is asked as a probe
		 * would.
		 */
		visible = debuginfo_variables(resolver->arena, &there);
		if (vec_find(each, &visible,
			     each->origin == variable->origin && is_capturable(each, resolver)))
			vec_push(resolver->arena, &lines, row->line);
	}
	vec_sort(&lines, by_number);
	for (size_t start = 0, end; start < lines.count; start = end) {
		for (end = start + 1; end < lines.count && lines.at[end] <= lines.at[end - 1] + 1;)
			end++;
		vec_push(resolver->arena, &spans,
			 text_format(resolver->arena,
				     lines.at[start] == lines.at[end - 1] ? "%u" : "%u-%u",
				     lines.at[start], lines.at[end - 1]));
	}
	if (!spans.count)
		return NULL;
	return text_format(resolver->arena, "line%s %s of %s",
			   plural(lines.at[0] == *vec_last(&lines) ? 1 : 2),
			   strings_join(resolver->arena, &spans, ", ", 8), base_name(place.path));
}
