// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lists the source of a function or a file (-L), and says which lines have code to probe. */
#include "resolve/browse/browse.h"
#include "resolve/place/functions.h"
#include "resolve/place/places.h"
#include "resolve/place/source.h"

/* How far past a function's last line with code its closing brace is sought. */
#define CLOSING_LINES 3

struct listing {
	struct target *target;
	const struct line_rows *rows;
	struct sdtprobe_line line; /* what the callback gets, updated for each line */
	unsigned int first, last;
	bool is_open_ended; /* no last line was given */
};

/* The closing brace often has no code, and belongs in the listing all the same. */
static unsigned int with_closing_brace(const struct strings *text, unsigned int last)
{
	for (unsigned int line = last; line && line <= text->count && line <= last + CLOSING_LINES;
	     line++)
		if (*text->at[line - 1] == '}')
			return line;
	return last;
}

/* Reports each line of the listing. Without the source, it reports only those that have code. */
static err_t show_listing(struct resolver *resolver, struct listing *listing,
			  sdtprobe_line_fn *each, void *data)
{
	struct sdtprobe_line *line = &listing->line;
	unsigned int last_with_code = line->function_line;
	struct map has_code = {};
	struct strings text;
	err_t error = read_source(resolver, listing->target, line->path, &text);

	if (error)
		say(resolver->context, SDTPROBE_WARNING,
		    "%s; showing line numbers only (%s gives its tree)",
		    error_text(resolver->arena, error),
		    option_with(resolver->context, "sdtprobe_opts.source_dir", "DIR"));
	set_add_number(resolver->arena, &has_code, line->function_line);
	vec_each(row, listing->rows) {
		set_add_number(resolver->arena, &has_code, row->line);
		last_with_code = MAXIMUM(last_with_code, row->line);
	}
	if (listing->is_open_ended)
		listing->last =
			line->function ? with_closing_brace(&text, last_with_code) : UINT32_MAX;
	listing->last = MINIMUM(listing->last, MAXIMUM(text.count, last_with_code));
	if (listing->first > listing->last)
		return fail(SDTPROBE_ENOTFOUND, "%s ends before that line",
			    line->function ?: line->path);
	line->starts_listing = true;
	for (line->line = listing->first; line->line <= listing->last; line->line++) {
		line->text = line->line <= text.count ? text.at[line->line - 1] : NULL;
		line->can_probe = map_get_number(&has_code, line->line);
		if (!line->text && !line->can_probe)
			continue;
		each(line, data);
		line->starts_listing = false;
	}
	return NULL;
}

static err_t show_functions(struct resolver *resolver, const struct line_range *range,
			    sdtprobe_line_fn *each, void *data)
{
	struct subjects subjects = {};

	TRY(find_functions(resolver, &range->point, &subjects));
	vec_each(subject, &subjects) {
		struct written_functions functions;

		TRY(refine_subject(resolver, subject));
		TRY(find_written_functions(resolver, subject, &functions));
		vec_each(function, &functions) {
			unsigned int base = function->place.line;
			struct listing listing = { .target = function->target,
						   .rows = &function->rows,
						   .line = { .function = function->name,
							     .path = function->place.path,
							     .function_line = base },
						   .first = base + range->first,
						   .last = base + range->last,
						   .is_open_ended = !range->has_last };

			TRY(show_listing(resolver, &listing, each, data));
		}
	}
	return NULL;
}

err_t browse_lines(struct resolver *resolver, const char *text, sdtprobe_line_fn *each, void *data)
{
	struct probe_spec spec = {};
	struct line_range range;
	struct listing listing;
	struct target *target;
	struct line_rows rows;

	TRY(parse_line_range(resolver->arena, text, &range));
	spec.point = range.point;
	resolver->spec = arena_copy(resolver->arena, &spec, sizeof(spec));
	/* A Go function such as main.work parses as a file, so ask the symbols too. */
	if (range.point.kind == POINT_FUNCTION ||
	    symbols_find(target_symbols(resolver->targets->all.at[0]), range.point.name))
		return show_functions(resolver, &range, each, data);
	TRY(find_file_rows(resolver, range.point.name, &target, &rows));
	listing = (struct listing){ .target = target,
				    .rows = &rows,
				    .line = { .path = rows.at[0].path },
				    .first = MAXIMUM(range.first, 1),
				    .last = range.last,
				    .is_open_ended = !range.has_last };
	return show_listing(resolver, &listing, each, data);
}
