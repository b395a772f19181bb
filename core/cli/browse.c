// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Prints the listings that change nothing: -F (functions), -S (markers), -L (lines), -V (variables)
 * and --features. Each has a text layout and a JSON one.
 */
#include "cli/app.h"
#include "cli/dialects.h"

static err_t open_last_target(struct app *app, struct sdtprobe_target **target)
{
	return open_target(app, app->options.target, app->options.pid, target);
}

static struct sdtprobe_list_opts list_opts(const struct app *app)
{
	const struct options *options = &app->options;
	bool is_kernel = !options->target.file && (!options->pid || options->target.module);

	return (struct sdtprobe_list_opts){ .size = sizeof(struct sdtprobe_list_opts),
					    .filter = options->filter,
					    .raw_names = is_kernel ? !options->demangle_kernel
								   : options->no_demangle,
					    .externs = options->externs,
					    .ranges = options->range,
					    .no_inlines = options->no_inlines };
}

static void end_json_line(struct app *app)
{
	text_add_char(&app->line, '}');
	end_line(app, stdout);
}

static void print_function(const struct sdtprobe_function *function, void *data)
{
	struct app *app = data;

	if (!app->options.json) {
		text_add_printable(&app->line, function->name);
		return end_line(app, stdout);
	}
	json_open(&app->line, NULL, '{');
	json_text(&app->line, "name", function->name);
	json_text(&app->line, "file", function->file);
	end_json_line(app);
}

err_t run_functions(struct app *app)
{
	struct sdtprobe_list_opts opts = list_opts(app);
	struct sdtprobe_target *target;

	TRY(open_last_target(app, &target));
	return sdtprobe_functions(target, &opts, print_function, app);
}

static void print_marker_json(struct app *app, const struct sdtprobe_marker *marker)
{
	struct text *line = &app->line;

	json_open(line, NULL, '{');
	json_text(line, "provider", marker->provider);
	json_text(line, "name", marker->name);
	json_text(line, "file", marker->file);
	json_text(line, "function", marker->function);
	json_number(line, "address", marker->address);
	json_number(line, "offset", marker->offset);
	json_number(line, "semaphore", marker->semaphore_offset);
	json_open(line, "args", '[');
	for (size_t i = 0; i < marker->argument_count; i++) {
		json_open(line, NULL, '{');
		json_text(line, "type", marker->arguments[i]->type);
		json_text(line, "operand", marker->arguments[i]->operand);
		json_text(line, "unavailable", marker->arguments[i]->unavailable);
		text_add_char(line, '}');
	}
	text_add_char(line, ']');
	end_json_line(app);
}

struct marker_printer {
	struct app *app;
	const char *last_name; /* the sites of one marker share a heading */
};

static void print_marker(const struct sdtprobe_marker *marker, void *data)
{
	struct marker_printer *printer = data;
	struct app *app = printer->app;
	const char *name = text_format(app->arena, "%%%s:%s", marker->provider, marker->name);

	if (app->options.json)
		return print_marker_json(app, marker);
	if (!equal(name, printer->last_name)) {
		put(app, "%s", printer->last_name = name);
		end_line(app, stdout);
	}
	put(app, "    at 0x%jx", (uintmax_t)marker->offset);
	if (marker->function)
		put(app, " (%s)", marker->function);
	if (app->options.pid)
		put(app, " in %s", marker->file);
	if (marker->semaphore_offset)
		put(app, ", semaphore 0x%jx", (uintmax_t)marker->semaphore_offset);
	for (size_t i = 0; i < marker->argument_count; i++)
		put(app, "%s $arg%zu:%s%s", i ? "" : ",", i + 1, marker->arguments[i]->type,
		    marker->arguments[i]->unavailable ? "(unavailable)" : "");
	end_line(app, stdout);
}

err_t run_markers(struct app *app)
{
	struct sdtprobe_list_opts opts = list_opts(app);
	struct sdtprobe_target *target;

	TRY(open_last_target(app, &target));
	return sdtprobe_markers(target, &opts, print_marker,
				&(struct marker_printer){ .app = app });
}

/* Like put(), but leaves tabs unescaped, so that the source keeps its indentation. */
static void put_source(struct app *app, const char *text)
{
	for (; text && *text; text += strcspn(text, "\t")) {
		text_add_bytes(&app->line, text, strspn(text, "\t"));
		text += strspn(text, "\t");
		put(app, "%.*s", (int)strcspn(text, "\t"), text);
	}
}

static void print_line(const struct sdtprobe_line *line, void *data)
{
	unsigned int number = line->line - line->function_line;
	struct app *app = data;

	if (app->options.json) {
		json_open(&app->line, NULL, '{');
		json_text(&app->line, "function", line->function);
		json_text(&app->line, "source", line->path);
		json_number(&app->line, "line", line->line);
		json_number(&app->line, "relative", number);
		json_bool(&app->line, "can_probe", line->can_probe);
		json_text(&app->line, "text", line->text);
		return end_json_line(app);
	}
	if (line->starts_listing) {
		put(app, "<%s%s%s:%u>", line->function ?: "", line->function ? "@" : "", line->path,
		    number);
		end_line(app, stdout);
	}
	put(app, "%7s  ", line->can_probe ? text_format(app->arena, "%u", number) : "");
	put_source(app, line->text);
	end_line(app, stdout);
}

/*
 * Opens the target of the last -x or -m, unless the place names its own, as in ./app:main. A syntax
 * error is ignored here, since a range of lines need not be a valid probe, and the listing reports
 * its own errors.
 */
static err_t open_target_of_place(struct app *app, struct asked_probe *place,
				  struct sdtprobe_target **target)
{
	place->target = app->options.target;
	sdtprobe_error_free(translate_probe(app->arena, app->session, place));
	return open_target(app, place->target, app->options.pid, target);
}

err_t run_lines(struct app *app)
{
	struct sdtprobe_target *target;

	vec_each(range, &app->options.probes) {
		TRY(open_target_of_place(app, range, &target));
		TRY(sdtprobe_lines(target, range->text, print_line, app));
	}
	return NULL;
}

struct scope_printer {
	struct app *app;
	const char *point;
	bool has_heading;
};

static void print_scope_json(const struct scope_printer *printer,
			     const struct sdtprobe_scope *scope)
{
	struct text *line = &printer->app->line;

	json_open(line, NULL, '{');
	json_text(line, "point", printer->point);
	json_text(line, "place", scope->place);
	json_text(line, "file", scope->file);
	json_open(line, "variables", '[');
	for (size_t i = 0; i < scope->variable_count; i++) {
		const struct sdtprobe_variable *variable = scope->variables[i];

		json_open(line, NULL, '{');
		json_text(line, "name", variable->name);
		json_text(line, "type", variable->type);
		json_bool(line, "extern", variable->is_extern);
		json_text(line, "unavailable", variable->unavailable);
		json_text(line, "ranges", variable->ranges);
		json_bool(line, "parameter", variable->is_parameter);
		text_add_char(line, '}');
	}
	text_add_char(line, ']');
	end_json_line(printer->app);
}

static void put_column(struct app *app, const char *text)
{
	text_add_char(&app->line, '\t');
	text_add_printable(&app->line, text);
}

/* Returns whether it was shown. One that cannot be fetched is shown only under --range. */
static bool print_variable(struct app *app, const struct sdtprobe_variable *variable)
{
	if (variable->unavailable && (!app->options.range || variable->is_extern))
		return false;
	text_add_char(&app->line, '\t');
	if (app->options.range)
		put_column(app, variable->is_extern	? "[EXT]"
				: variable->unavailable ? "[INV]"
							: "[VAL]");
	put_column(app, variable->type);
	put_column(app, variable->name);
	if (variable->ranges)
		put_column(app, text_format(app->arena, "@<%s>", variable->ranges));
	end_line(app, stdout);
	return true;
}

static void print_scope(const struct sdtprobe_scope *scope, void *data)
{
	struct scope_printer *printer = data;
	struct app *app = printer->app;
	bool has_any = false;

	if (app->options.json)
		return print_scope_json(printer, scope);
	if (!printer->has_heading) {
		put(app, "Available variables at %s", printer->point);
		end_line(app, stdout);
		printer->has_heading = true;
	}
	put_column(app, text_format(app->arena, "@<%s>", scope->place));
	end_line(app, stdout);
	for (size_t i = 0; i < scope->variable_count; i++)
		has_any |= print_variable(app, scope->variables[i]);
	if (!has_any)
		puts("\t\t(none can be recorded here)");
}

err_t run_variables(struct app *app)
{
	struct sdtprobe_list_opts opts = list_opts(app);
	struct sdtprobe_target *target;

	vec_each(point, &app->options.probes) {
		TRY(open_target_of_place(app, point, &target));
		TRY(sdtprobe_variables(
			target, point->text, &opts, print_scope,
			&(struct scope_printer){ .app = app, .point = point->text }));
	}
	return NULL;
}

static void print_feature(const struct sdtprobe_feature *feature, void *data)
{
	struct app *app = data;

	if (!app->options.json) {
		put(app, "%-17s %-4s %s", feature->name, feature->available ? "yes" : "no",
		    feature->detail);
		return end_line(app, stdout);
	}
	json_open(&app->line, NULL, '{');
	json_text(&app->line, "feature", feature->name);
	json_bool(&app->line, "available", feature->available);
	json_text(&app->line, "detail", feature->detail);
	end_json_line(app);
}

err_t run_features(struct app *app)
{
	return sdtprobe_features(app->session, print_feature, app);
}
