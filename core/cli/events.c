// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The actions on events: -a (add), -D (print definitions), -d (delete) and -l (list). Their text
 * follows perf probe's layouts, since scripts parse those.
 */
#include "cli/app.h"

#define EVENT_COLUMN 20
#define LONGEST_SOURCE 30

struct site_printer {
	struct app *app;
	struct text lines;	    /* held back, since their heading depends on the count */
	enum sdtprobe_state wanted; /* SDTPROBE_UNCHANGED, or SDTPROBE_ADDED for all the others */
	size_t count;
	const char *last_event, *last_group;
};

static void print_site_json(struct app *app, const struct sdtprobe_site *site)
{
	static const char *const states[] = { "planned", "added", "replaced", "unchanged",
					      "listed" };
	struct text *line = &app->line;

	json_open(line, NULL, '{');
	json_text(line, "event", text_format(app->arena, "%s:%s", site->group, site->event));
	json_text(line, "group", site->group);
	json_text(line, "name", site->event);
	json_text(line, "kind", site->kind);
	json_bool(line, "return", site->is_return);
	json_text(line, "point", site->point);
	json_text(line, "source", site->source);
	json_text(line, "file", site->file);
	json_text(line, "build_id", site->build_id);
	json_open(line, "args", '[');
	for (char *rest = text_copy(app->arena, site->arguments), *name;
	     (name = strsep(&rest, " ")) && *name;)
		json_text(line, NULL, name);
	text_add_char(line, ']');
	json_text(line, "definition", site->definition);
	json_text(line, "state", states[site->state]);
	json_text(line, "stale", site->stale);
	text_add_char(line, '}');
	end_line(app, stdout);
}

/* Drops leading folders from @path until it fits in LONGEST_SOURCE, or has none left. */
static const char *short_source(const char *path)
{
	while (strlen(path) > LONGEST_SOURCE && strchr(path, '/'))
		path = strchr(path, '/') + 1;
	return path;
}

/*
 * As in perf, an add shows the place and values as they were typed, and -l shows what the kernel
 * has.
 */
static void put_site(struct app *app, const struct sdtprobe_site *site)
{
	const char *point = site->asked_point ?: site->point;
	const char *arguments = site->asked_arguments ?: site->arguments;
	struct text *line = &app->line;

	text_add(line, "  ");
	text_add_printable(line, site->group);
	text_add_char(line, ':');
	text_add_printable(line, site->event);
	while (line->count < 2 + EVENT_COLUMN)
		text_add_char(line, ' ');
	text_add(line, " (on ");
	text_add_printable(line, point);
	if (site->source) {
		text_add_char(line, '@');
		text_add_printable(line, short_source(site->source));
	}
	if (site->file) {
		text_add(line, " in ");
		text_add_printable(line, site->file);
	}
	if (*arguments) {
		text_add(line, " with ");
		text_add_printable(line, arguments);
	}
	text_add_char(line, ')');
	if (app->options.verbose && !equal(point, site->point))
		put(app, " [at %s]", site->point);
	if (site->stale)
		put(app, " [stale: %s]", site->stale);
	if (app->options.cache && app->options.action == ACTION_LIST)
		put(app, " [build id %s]", site->build_id);
}

static void list_site(const struct sdtprobe_site *site, void *data)
{
	struct app *app = data;

	if (app->options.json)
		return print_site_json(app, site);
	put_site(app, site);
	end_line(app, stdout);
}

static void collect_site(const struct sdtprobe_site *site, void *data)
{
	struct site_printer *printer = data;

	if ((site->state == SDTPROBE_UNCHANGED) != (printer->wanted == SDTPROBE_UNCHANGED))
		return;
	printer->count++;
	put_site(printer->app, site);
	text_add_bytes(&printer->lines, printer->app->line.at, printer->app->line.count);
	text_add_char(&printer->lines, '\n');
	printer->app->line.count = 0;
	if (equal(printer->last_event, site->event) && equal(printer->last_group, site->group))
		return;
	printer->last_event = text_copy(printer->app->arena, site->event);
	printer->last_group = text_copy(printer->app->arena, site->group);
}

static err_t report_sites(struct app *app, struct sdtprobe_plan *plan, enum sdtprobe_state wanted,
			  const char *heading)
{
	struct site_printer printer = { .app = app, .lines.arena = app->arena, .wanted = wanted };

	TRY(sdtprobe_plan_sites(plan, collect_site, &printer));
	if (!printer.count)
		return NULL;
	tell(app, "%s event%s:", heading, plural(printer.count));
	write_unless_stalled(stderr, &printer.lines);
	/* perf's hint has five lines too, and scripts that were written for it rely on that. */
	if (wanted == SDTPROBE_ADDED)
		fprintf(stderr,
			"\nRecord it with trace-cmd or perf, for example:\n\n\ttrace-cmd record -e "
			"%s:%s sleep 1\n\n",
			printer.last_group, printer.last_event);
	return NULL;
}

err_t run_add(struct app *app)
{
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_apply_opts, opts, .force = options->force,
		      .replace = options->replace, .dry_run = options->dry_run);
	struct sdtprobe_plan *plan;
	err_t error;

	TRY(make_plan(app, SDTPROBE_FOR_EVENTS, &plan));
	/* A signal must not kill us before we have said whether the events were added. */
	catch_and_hold_signals();
	error = sdtprobe_plan_apply(plan, &opts);
	release_signals();
	TRY(error);
	app->has_changed_kernel = !options->dry_run;
	if (options->json)
		return sdtprobe_plan_sites(plan, list_site, app);
	if (options->quiet)
		return NULL;
	if (options->dry_run)
		tell(app, "sdtprobe: this is a dry run, and the kernel is unchanged");
	if (options->replace)
		TRY(report_sites(app, plan, SDTPROBE_UNCHANGED, "Kept unchanged"));
	return report_sites(app, plan, SDTPROBE_ADDED, "Added new");
}

/* All the sites of an event go on one line, which the next event or run_define() ends. */
static void print_bootconfig(struct site_printer *printer, const struct sdtprobe_site *site)
{
	const char *place = strchr(site->definition, ' ') + 1, *rest = strchrnul(place, ' ');
	struct app *app = printer->app;

	if (equal(printer->last_event, site->event)) {
		put(app, ", ");
	} else {
		if (printer->last_event)
			end_line(app, stdout);
		put(app, "ftrace.event.kprobes.%s.probes = ", site->event);
		printer->last_event = text_copy(app->arena, site->event);
	}
	put(app, strchr(rest, '"') ? "'%.*s%s%s'" : "\"%.*s%s%s\"", (int)(rest - place), place,
	    site->is_return ? "%return" : "", rest);
}

static void print_definition(const struct sdtprobe_site *site, void *data)
{
	struct site_printer *printer = data;
	struct app *app = printer->app;

	if (strstr(site->definition, " /proc/self/fd/") && !printer->count++)
		tell(app,
		     "sdtprobe: the kernel cannot be given the path %s, so /proc/self/fd/N stands "
		     "for a descriptor open on it",
		     site->file);
	if (app->options.json) {
		print_site_json(app, site);
	} else if (app->options.bootconfig) {
		print_bootconfig(printer, site);
	} else {
		text_add_printable(&app->line, site->definition);
		end_line(app, stdout);
	}
}

static void find_user_site(const struct sdtprobe_site *site, void *found)
{
	*(bool *)found |= !site->is_kernel;
}

err_t run_define(struct app *app)
{
	SDTPROBE_OPTS(sdtprobe_apply_opts, opts, .force = true, .dry_run = true);
	struct site_printer printer = { .app = app };
	bool has_user_site = false;
	struct sdtprobe_plan *plan;

	TRY(make_plan(app, SDTPROBE_FOR_EVENTS, &plan));
	if (app->options.bootconfig)
		TRY(sdtprobe_plan_sites(plan, find_user_site, &has_user_site));
	if (has_user_site)
		return fail(SDTPROBE_EUSAGE, "--bootconfig is for kernel probes only");
	/* This dry run gives events of the same name their suffixes, and writes the cache. */
	TRY(sdtprobe_plan_apply(plan, &opts));
	TRY(sdtprobe_plan_sites(plan, print_definition, &printer));
	if (app->line.count)
		end_line(app, stdout);
	return NULL;
}

err_t run_list(struct app *app)
{
	SDTPROBE_OPTS(sdtprobe_events_opts, opts, .filter = app->options.filter,
		      .cache = app->options.cache);

	return sdtprobe_list(app->session, &opts, list_site, app);
}

static void report_removal(const struct sdtprobe_removal *removal, void *data)
{
	struct app *app = data;
	const char *verb = app->options.dry_run ? "Would remove" : "Removed";

	/* The deleting is over by now, and a signal must be able to end a blocked write. */
	release_signals();
	app->has_changed_kernel |= !removal->kept && !app->options.dry_run && !app->options.cache;
	if (removal->kept)
		tell(app, "sdtprobe: kept %s:%s: %s", removal->group, removal->event,
		     removal->kept);
	else if (!app->options.json)
		tell(app, "%s %sevent: %s:%s", verb, app->options.cache ? "cached " : "",
		     removal->group, removal->event);
	if (!app->options.json)
		return;
	json_open(&app->line, NULL, '{');
	json_text(&app->line, "event",
		  text_format(app->arena, "%s:%s", removal->group, removal->event));
	json_bool(&app->line, "removed", !removal->kept && !app->options.dry_run);
	json_text(&app->line, "kept", removal->kept);
	text_add_char(&app->line, '}');
	end_line(app, stdout);
}

err_t run_delete(struct app *app)
{
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_events_opts, opts, .filter = options->filter,
		      .cache = options->cache, .force = options->force,
		      .dry_run = options->dry_run);
	err_t error;

	catch_and_hold_signals();
	error = sdtprobe_delete(app->session, &opts, report_removal, app);
	release_signals();
	return error;
}
