// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One run of the command: parses the options, makes a session, runs the action, and turns an error
 * into a message and an exit status. Opening targets and making a plan are here too, since several
 * actions need them.
 */
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/app.h"
#include "cli/command.h"
#include "cli/option_values.h"

static void show_message(enum sdtprobe_level level, const char *text, void *data)
{
	struct app *app = data;

	if (level == SDTPROBE_PROGRESS) {
		if (!app->options.quiet && isatty(STDERR_FILENO)) {
			progress_hide();
			fprintf(stderr, "\r%s\033[K", text);
			fflush(stderr);
		}
	} else if (level != SDTPROBE_DETAIL || app->options.verbose) {
		/*
		 * The library blocks signals while it waits for the lock, so nothing could
		 * interrupt a write to a full pipe. Wait for room first, in a way that a signal
		 * does end.
		 */
		if (!app->options.quiet && wait_for_room(STDERR_FILENO, 0))
			tell(app, "sdtprobe: %s%s", level == SDTPROBE_WARNING ? "warning: " : "",
			     text);
		fflush(stderr);
	}
}

static err_t run_help(struct app *app)
{
	print_help(app->front_end->name);
	return NULL;
}

static err_t run_version(UNUSED struct app *app)
{
	puts("sdtprobe " SDTPROBE_VERSION);
	return NULL;
}

static const struct {
	err_t (*run)(struct app *app);
	bool is_offline;
	const char *failure; /* the line that perf ends an error with, which scripts look for */
} runners[] = {
	[ACTION_NONE] = {},
	[ACTION_ADD] = { .run = run_add, .failure = "Failed to add events." },
	[ACTION_DEFINE] = { .run = run_define,
			    .is_offline = true,
			    .failure = "Failed to add events." },
	[ACTION_DELETE] = { .run = run_delete },
	[ACTION_LIST] = { .run = run_list },
	[ACTION_FUNCTIONS] = { .run = run_functions, .is_offline = true },
	[ACTION_MARKERS] = { .run = run_markers, .is_offline = true },
	[ACTION_LINES] = { .run = run_lines, .is_offline = true },
	[ACTION_VARIABLES] = { .run = run_variables, .is_offline = true },
	[ACTION_TRACE] = { .run = run_trace },
	[ACTION_LATENCY] = { .run = run_trace },
	[ACTION_COUNT] = { .run = run_trace },
	[ACTION_CALLS] = { .run = run_trace },
	[ACTION_TREE] = { .run = run_trace },
	[ACTION_REPORT] = { .run = run_report, .is_offline = true },
	[ACTION_FEATURES] = { .run = run_features },
	[ACTION_HELP] = { .run = run_help, .is_offline = true },
	[ACTION_VERSION] = { .run = run_version, .is_offline = true },
};

/* The library keeps nothing unless it is told where. */
static err_t choose_disk_cache(struct app *app, struct sdtprobe_opts *opts)
{
	const char *chosen = secure_getenv("SDTPROBE_DISK_CACHE") ?: "";
	const char *limit = secure_getenv("SDTPROBE_DISK_CACHE_MB") ?: "";
	const char *caches = secure_getenv("XDG_CACHE_HOME") ?: "";
	const char *home = secure_getenv("HOME") ?: "";

	if (app->options.no_disk_cache || equal(chosen, "off") || equal(limit, "0"))
		return NULL;
	if (*chosen && *chosen != '/')
		return usage_error("SDTPROBE_DISK_CACHE is an absolute path or 'off', not '%s'",
				   chosen);
	if (*limit)
		TRY(take_count("SDTPROBE_DISK_CACHE_MB", limit, &opts->disk_cache_mb));
	opts->disk_cache = *chosen	    ? chosen
			   : *caches == '/' ? text_format(app->arena, "%s/sdtprobe", caches)
			   : *home == '/'   ? text_format(app->arena, "%s/.cache/sdtprobe", home)
					    : NULL;
	return NULL;
}

static err_t run_action(struct app *app)
{
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_opts, opts, .on_message = show_message, .message_data = app,
		      .debug_dirs = options->debug_dirs.at, .symfs = options->symfs,
		      .symfs_is_flat = options->symfs_is_flat, .source_dir = options->source_dir,
		      .vmlinux = options->vmlinux,
		      .offline = runners[options->action].is_offline || options->recording,
		      .for_boot = options->bootconfig, .rename_option = flag_for_option);

	if (!options->quiet && isatty(STDERR_FILENO) && !equal(getenv("TERM"), "dumb"))
		opts.on_progress = progress_report;
	TRY(choose_disk_cache(app, &opts));
	TRY(sdtprobe_new(&opts, &app->session));
	TRY(runners[options->action].run(app));
	if (fflush(stdout) || ferror(stdout))
		return fail_errno("cannot write the output");
	return NULL;
}

/*
 * Returns the exit status, and allocates nothing. An add that has reached the kernel counts as a
 * success even if there was no memory left to report it.
 */
static int report_out_of_memory(const struct app *app)
{
	fputs(app->has_changed_kernel
		      ? "sdtprobe: out of memory; the kernel was changed, and -l shows how\n"
		      : "sdtprobe: out of memory\n",
	      stderr);
	return !(app->has_changed_kernel && app->options.action == ACTION_ADD);
}

/*
 * Prints and frees @error, and returns the exit status. @was_running is false for an error in the
 * options. The prefixes "Error:" and "Semantic error:" follow perf probe's.
 */
static int report_error(struct app *app, err_t error, bool was_running)
{
	enum sdtprobe_code code = sdtprobe_error_code(error);
	const char *hint = sdtprobe_error_hint(error), *message = sdtprobe_error_message(error);

	app->line.count = 0;
	fflush(stdout);
	if (code == SDTPROBE_ENOMEM && app->has_changed_kernel) {
		sdtprobe_error_free(error);
		return report_out_of_memory(app);
	}
	if (code == SDTPROBE_EEXISTS)
		tell(app, "Error: %s", message);
	else
		tell(app, "sdtprobe: %s%s", code == SDTPROBE_ESYNTAX ? "Semantic error: " : "",
		     message);
	if (hint)
		tell(app, "  %s", hint);
	else if (!was_running)
		tell(app, "  %s --help lists the options", app->front_end->name);
	if (was_running && runners[app->options.action].failure)
		tell(app, "  Error: %s", runners[app->options.action].failure);
	sdtprobe_error_free(error);
	return code == SDTPROBE_ESYNTAX || code == SDTPROBE_EUSAGE ? 2 : 1;
}

/*
 * Opens /dev/null on any of the descriptors 0 to 2 that is closed. Otherwise the next file to be
 * opened, perhaps one in tracefs, would get that number and receive our output.
 */
static void occupy_closed_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
}

static void parse_and_run(struct app *app, int argc, char **argv)
{
	err_t error;

	app->line.arena = app->arena = arena_new();
	error = parse_options(app->arena, argc, argv, &app->options);
	if (error) {
		app->options.quiet = false;
		app->status = report_error(app, error, false);
		return;
	}
	error = guarded(run_action(app));
	progress_end();
	if (error)
		app->status = report_error(app, error, true);
}

/*
 * Catches running out of memory outside the action: while the options are parsed, or while an error
 * is printed.
 */
static void run_guarded(struct app *app, int argc, char **argv)
{
	if (failed(guarded((parse_and_run(app, argc, argv), NULL))))
		app->status = report_out_of_memory(app);
}

int cli_main(const struct front_end *front_end, int argc, char **argv)
{
	static char error_buffer[16384];
	struct app app = { .front_end = front_end };

	occupy_closed_streams();
	raise_descriptor_limit();
	/*
	 * libbpf's log would print text from damaged files unescaped. The setting is global to the
	 * process, so libsdtprobe leaves it to us.
	 */
	libbpf_set_print(NULL);
	/*
	 * An add can report thousands of events on standard error, so buffer it. Whatever must be
	 * seen at once is flushed where it is printed.
	 */
	setvbuf(stderr, error_buffer, _IOFBF, sizeof(error_buffer));
	run_guarded(&app, argc, argv);
	fflush(stderr);
	sdtprobe_free(app.session);
	progress_end();
	arena_free(app.arena);
	return app.status;
}
