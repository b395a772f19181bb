// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens the targets that the command line names, and resolves its probes in them. */
#include "base/file.h"
#include "base/map.h"
#include "base/process.h"
#include "cli/app.h"
#include "cli/dialects.h"

err_t open_target(struct app *app, struct target_name name, pid_t pid,
		  struct sdtprobe_target **target)
{
	const struct options *options = &app->options;
	const struct opened_target *known = vec_find(
		each, &app->targets,
		equal(each->name.file, name.file) && equal(each->name.module, name.module) &&
			each->name.is_kernel == name.is_kernel && each->pid == pid);
	bool is_kernel = name.is_kernel || name.module;
	bool is_trace = is_tracing(options->action);
	SDTPROBE_OPTS(sdtprobe_target_opts, opts, .file = name.file, .module = name.module,
		      .pid = is_kernel ? 0 : pid, .namespace_pid = options->namespace_pid,
		      .command =
			      is_trace && !is_kernel ? (const char *const *)options->command : NULL,
		      .or_kernel = is_trace);

	if (known || app->recording) {
		*target = app->recording ?: known->target;
		return NULL;
	}
	TRY(sdtprobe_target_open(app->session, &opts, target));
	vec_push(app->arena, &app->targets, (struct opened_target){ name, pid, *target });
	return NULL;
}

/* Returns the path in perf's form %PROVIDER:NAME@/PATH, which needs no -x, or NULL. */
static const char *file_of_marker(struct app *app, const char *text)
{
	const char *at = strstr(text, "@/");

	return at && (*text == '%' || after_prefix(text, "sdt_")) && at < text + strcspn(text, " ")
		       ? text_slice(app->arena, at + 1, strcspn(at + 1, " "))
		       : NULL;
}

/* The device and the inode of each file of code that the process has mapped. */
static const char *mapped_code(struct arena *arena, pid_t pid)
{
	char *maps = try_read_file(arena, text_format(arena, "/proc/%d/maps", pid));
	struct strings files = {};

	for (char *line; (line = next_line(&maps));) {
		struct strings words = text_split(arena, line, " ");

		if (words.count > 4 && strchr(words.at[1], 'x'))
			vec_push(arena, &files,
				 text_format(arena, "%s %s", words.at[3], words.at[4]));
	}
	strings_sort_unique(&files);
	return files.count ? strings_join(arena, &files, " ", SIZE_MAX)
			   : text_format(arena, "%d", pid);
}

/*
 * One of each kind, so that a hundred workers of one server are resolved once. A file is probed as
 * for the first process that has it, so those that a sandbox restricts come first.
 */
static struct pid_list distinct_processes(struct app *app)
{
	const struct pid_list *all = &app->options.pids;
	SCRATCH(scratch, app->arena);
	struct pid_list distinct = {};
	struct map kinds = {};

	for (int is_restricted = 1; all->count > 1 && is_restricted >= 0; is_restricted--)
		vec_each(pid, all)
			if (has_seccomp_filter(scratch, *pid) == is_restricted &&
			    set_add(scratch, &kinds, mapped_code(scratch, *pid)))
				vec_push(app->arena, &distinct, *pid);
	return distinct;
}

static err_t add_for(struct app *app, struct sdtprobe_plan *plan, const struct asked_probe *probe,
		     pid_t pid)
{
	struct sdtprobe_target *target, *end_target;

	TRY(open_target(app, probe->target, pid, &target));
	if (!probe->until)
		return sdtprobe_plan_add(plan, target, probe->text);
	TRY(open_target(app, probe->until->target, pid, &end_target));
	return sdtprobe_plan_add_span(plan, target, probe->text, end_target, probe->until->text);
}

/* It is enough that one of the processes has the place. */
static err_t add_for_each(struct app *app, struct sdtprobe_plan *plan,
			  const struct asked_probe *probe, const struct pid_list *processes)
{
	struct strings misses = {};

	vec_each(pid, processes) {
		err_t error = add_for(app, plan, probe, *pid);

		if (error && (sdtprobe_error_code(error) != SDTPROBE_ENOTFOUND ||
			      misses.count + 1 == processes->count || kill(*pid, 0)))
			return error;
		if (error)
			vec_push(app->arena, &misses, error_text(app->arena, error));
	}
	vec_each(miss, &misses)
		tell(app, "sdtprobe: warning: '%s' is not probed in every process: %s", probe->text,
		     *miss);
	return NULL;
}

static bool is_for_kernel(const struct asked_probe *probe)
{
	return probe->target.module || probe->target.is_kernel;
}

/* @probe may be NULL. An end that names no file is in the one that its start has named. */
static err_t settle_probe(struct app *app, struct asked_probe *probe,
			  const struct asked_probe *start)
{
	if (!probe || app->recording)
		return NULL;
	TRY(translate_probe(app->arena, app->session, probe));
	if (!is_for_kernel(probe))
		probe->target.file = probe->target.file ?: file_of_marker(app, probe->text);
	if (start && !is_for_kernel(probe) && !probe->target.file)
		probe->target.file = start->target.file;
	return NULL;
}

err_t make_plan(struct app *app, enum sdtprobe_purpose purpose, struct sdtprobe_plan **plan)
{
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_plan_opts, opts, .purpose = purpose,
		      .max_sites = options->max_probes, .no_inlines = options->no_inlines,
		      .unsafe = options->unsafe, .cache = options->cache,
		      .max_bytes = options->max_bytes, .whole_values = !options->json,
		      .engine = options->engine, .sum = options->sum,
		      .histogram = options->histogram, .inner = options->inner,
		      .depth = options->depth, .max_stack_kb = options->max_stack_kb);
	struct pid_list processes = distinct_processes(app);

	TRY(sdtprobe_plan_new(app->session, &opts, plan));
	/* Check the syntax of all the probes first, so that a typo is reported before slow work. */
	vec_each(probe, &options->probes)
		TRY(settle_probe(app, probe, NULL) ?: settle_probe(app, probe->until, probe));
	vec_each(probe, &options->probes) {
		if (processes.count > 1 && !is_for_kernel(probe))
			TRY(add_for_each(app, *plan, probe, &processes));
		else
			TRY(add_for(app, *plan, probe,
				    processes.count ? processes.at[0] : options->pid));
	}
	return NULL;
}
