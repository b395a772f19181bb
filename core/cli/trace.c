// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Runs any trace, live or of a recording. The order of the steps matters:
 *
 *	1. Resolve the probes and open the output, so that a mistake runs nothing.
 *	2. Start the command, if there is one, and hold it.
 *	3. Start the trace for its pid, and only then release it.
 *	4. Read until the processes end, a limit is reached, a signal comes or the output closes.
 *	5. Remove the probes, end the command, and print the table and the summary.
 */
#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/answers.h"
#include "cli/command.h"

#define IDLE_MS 40
/* Until a stack has been read once, each of its hits puts a copy of it in the buffer. */
#define IDLE_MS_WITH_STACKS 2

struct tracer {
	struct app *app;
	struct answer_view view;
	struct trace_file file; /* of -i */
	struct command command;
	struct pid_list processes; /* the traced ones that are not known to have ended */
	int pidfd;		   /* of the last of those, or -1 */
	bool has_reached_limit;
	bool was_cut_short;		  /* the command outlived its grace period */
	bool has_uprobes, has_uretprobes; /* for explaining why the command died */
	err_t error;			  /* the first from a callback, which cannot return one */
};

static void watch_last_process(struct tracer *tracer)
{
	const struct pid_list *left = &tracer->processes;

	close_scoped(&tracer->pidfd);
	if (left->count)
		tracer->pidfd = (int)syscall(SYS_pidfd_open, *vec_last(left), 0);
}

/* The trace lasts as long as any of them, so it is enough to watch one at a time. */
static bool have_all_ended(struct tracer *tracer, bool has_last_ended)
{
	struct pid_list *left = &tracer->processes;

	if (!left->count || (!has_last_ended && (!kill(*vec_last(left), 0) || errno != ESRCH)))
		return false;
	left->count--;
	watch_last_process(tracer);
	return !left->count;
}

/*
 * Waits for up to @ms, and returns whether the trace should end. The output is polled for no event,
 * so it reports only an error or a hang-up, which means that its reader has gone.
 */
static bool wait_for_end(struct tracer *tracer, int ms)
{
	struct pollfd watched[] = { { .fd = tracer->pidfd, .events = POLLIN },
				    { .fd = tracer->view.output.fd } };

	if (poll(watched, ARRAY_SIZE(watched), ms) > 0 && watched[1].revents)
		tracer->view.output.problem = EPIPE;
	/* Pass the signal on, and keep tracing the command while it shuts down. */
	if (tracer->command.pid && stop_signal)
		command_ask_to_end(&tracer->command, stop_signal == SIGINT ? SIGINT : SIGTERM,
				   stop_is_from_terminal);
	tracer->has_reached_limit = sdtprobe_trace_is_over(tracer->view.trace);
	if (tracer->view.output.problem || tracer->has_reached_limit)
		return true;
	if (tracer->command.pid)
		return command_is_over(&tracer->command);
	return stop_signal || have_all_ended(tracer, watched[0].revents);
}

static err_t read_hits(struct tracer *tracer)
{
	const struct options *options = &tracer->app->options;
	int idle_ms = vec_find(probe, &options->probes, strstr(probe->text, "$backtrace"))
			      ? IDLE_MS_WITH_STACKS
			      : IDLE_MS;
	struct answer_view *view = &tracer->view;
	bool more = true;

	while (!wait_for_end(tracer, more || options->recording ? 0 : idle_ms)) {
		TRY(view_read(view, &more));
		progress_end();
		TRY(view_show_table_if_due(view));
	}
	tracer->was_cut_short =
		tracer->command.deadline_ns && !tracer->command.has_ended && !view->output.problem;
	TRY(sdtprobe_trace_stop(view->trace));
	for (more = true; more && !view->output.problem;)
		TRY(view_read(view, &more));
	return NULL;
}

static err_t start_trace(struct tracer *tracer, struct sdtprobe_plan *plan)
{
	struct app *app = tracer->app;
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_trace_opts, opts, .pid = tracer->command.pid ?: options->pid,
		      .events = options->events, .buffer_kb = options->buffer_kb,
		      .json_values = options->json || options->format == SDTPROBE_PERFETTO,
		      .more_pids = options->pids.at, .more_pid_count = options->pids.count,
		      .cgroup = options->cgroup, .no_inherit = options->no_inherit,
		      .max_hits = options->max_hits, .duration_ns = options->duration_ns,
		      .max_keys = options->max_keys);

	catch_signals();
	TRY(view_prepare(&tracer->view,
			 options->recording ? tracer->file.start_ns : monotonic_ns_ago(0)));
	TRY(sdtprobe_trace_start(plan, &opts, &armed_trace));
	progress_end();
	tracer->view.trace = armed_trace;
	tracer->processes =
		options->command ? (struct pid_list){ &tracer->command.pid, 1, 0 } : options->pids;
	watch_last_process(tracer);
	if (!options->command && !options->recording)
		tell(app, "sdtprobe: tracing; Ctrl-C ends it");
	fflush(stderr);
	if (options->command && !stop_signal)
		command_release(&tracer->command);
	return NULL;
}

/*
 * Says how a probe could have made the command die of @signal, or returns NULL.
 * Documentation/safety.md explains each case.
 */
static const char *probe_as_cause_of(const struct tracer *tracer, int signal)
{
	bool is_crash = signal == SIGSEGV || signal == SIGILL || signal == SIGBUS ||
			signal == SIGABRT || signal == SIGFPE;

	if (signal == SIGTRAP && tracer->has_uprobes)
		return "a probe is the likely cause: a program that copies its own code, as for "
		       "huge pages, copies the probe's breakpoint too";
	if (signal == SIGSYS && tracer->has_uretprobes)
		return "a return probe is the likely cause: it has the program make a system call, "
		       "which a sandbox may forbid";
	if (is_crash && tracer->has_uprobes && tracer->app->options.unsafe)
		return "a probe that --unsafe allowed is the likely cause";
	if (is_crash && tracer->has_uretprobes)
		return "unless it does so untraced too, a return probe is the likely cause: it "
		       "upsets programs that switch or unwind their stacks";
	return NULL;
}

static void report_death(const struct tracer *tracer)
{
	int signal = tracer->command.fatal_signal;
	const char *cause = probe_as_cause_of(tracer, signal);
	struct app *app = tracer->app;

	if (!signal || signal == tracer->command.asked_signal)
		return;
	tell(app, "sdtprobe: %s was killed by %s (%s)", *app->options.command,
	     sigabbrev_np(signal) ? text_format(app->arena, "SIG%s", sigabbrev_np(signal))
				  : text_format(app->arena, "signal %d", signal),
	     strsignal(signal));
	if (cause)
		tell(app, "  %s", cause);
}

static err_t finish_trace(struct tracer *tracer, err_t error)
{
	const struct sdtprobe_trace_totals *counted;
	err_t closing = sdtprobe_trace_finish(tracer->view.trace, &counted);
	struct sdtprobe_trace_totals totals = *counted;
	bool ends_command = tracer->has_reached_limit && !stop_signal && tracer->command.pid &&
			    !command_has_ended(&tracer->command);

	armed_trace = NULL;
	progress_end();
	if (tracer->was_cut_short)
		tell(tracer->app,
		     "sdtprobe: %s was still running, and its later hits are not counted",
		     *tracer->app->options.command);
	command_stop(&tracer->command);
	report_death(tracer);
	/* A command that a limit has ended has not failed. */
	tracer->app->status = ends_command ? 0 : tracer->command.status;
	totals.lost_in_buffer += tracer->file.lost;
	error = error ?: view_finish(&tracer->view, totals);
	if (closing)
		sdtprobe_error_free(error);
	return closing ?: error;
}

/*
 * Runs on every way out of run_trace(), so that the probes are gone before an error is printed.
 * After finish_trace() it has nothing left to do.
 */
static void abort_trace(void *object)
{
	struct tracer *tracer = object;
	const struct sdtprobe_trace_totals *totals;

	if (armed_trace)
		sdtprobe_error_free(sdtprobe_trace_finish(armed_trace, &totals));
	armed_trace = NULL;
	command_stop(&tracer->command);
	close_scoped(&tracer->pidfd);
}

/*
 * Remembers which kinds of probe the plan has, and refuses an -o that names a probed file. Only the
 * kernel's own return probes have a definition that starts with "r".
 */
static void check_site(const struct sdtprobe_site *site, void *data)
{
	struct tracer *tracer = data;

	tracer->has_uprobes |= !site->is_kernel;
	tracer->has_uretprobes |= !site->is_kernel && *site->definition == 'r';
	tracer->error = tracer->error ?: output_refuse_overwrite(tracer->app, site->file);
}

static err_t open_recording(struct tracer *tracer)
{
	struct app *app = tracer->app;
	const struct options *options = &app->options;

	TRY(open_trace_file(app, options->recording, &tracer->file));
	if (tracer->file.is_untimed && options->action != ACTION_TRACE &&
	    (options->action != ACTION_COUNT || strstr(options->sum ?: "", "$duration") ||
	     strstr(options->histogram ?: "", "$duration") ||
	     vec_find(probe, &options->probes, strstr(probe->text, "$duration"))))
		return fail(SDTPROBE_EREFUSED,
			    "the clock of %s does not count nanoseconds, so it gives no durations",
			    options->recording);
	return sdtprobe_recording_open(app->session, &tracer->file.opts, &app->recording);
}

err_t run_trace(struct app *app)
{
	static const enum sdtprobe_purpose purposes[] = {
		[ACTION_TRACE] = SDTPROBE_FOR_TRACE,  [ACTION_LATENCY] = SDTPROBE_FOR_DURATIONS,
		[ACTION_COUNT] = SDTPROBE_FOR_COUNTS, [ACTION_CALLS] = SDTPROBE_FOR_CALLS,
		[ACTION_TREE] = SDTPROBE_FOR_TREES,
	};
	struct tracer tracer = { .app = app, .view.app = app, .pidfd = -1 };
	ON_SCOPE_EXIT(tracer, abort_trace, &tracer);
	struct sdtprobe_plan *plan;

	if (prints_table(app->options.action))
		catch_table_signal();
	if (app->options.recording)
		TRY(open_recording(&tracer));
	TRY(make_plan(app, purposes[app->options.action], &plan));
	if (app->options.dry_run) {
		tell(app,
		     "sdtprobe: this is a dry run: the probes resolve, and nothing was traced");
		return NULL;
	}
	if (app->options.output || app->options.command)
		TRY(sdtprobe_plan_sites(plan, check_site, &tracer));
	TRY(tracer.error);
	if (app->options.command)
		TRY(output_refuse_overwrite(app, command_path(app->arena, *app->options.command)));
	TRY(output_open(app, &tracer.view.output));
	if (app->options.command)
		TRY(command_start(app->options.command, &tracer.command));
	TRY(start_trace(&tracer, plan));
	/* If a signal came during the start, the command is still held, and must never run. */
	if (!tracer.command.is_released)
		command_stop(&tracer.command);
	return finish_trace(&tracer, read_hits(&tracer));
}
