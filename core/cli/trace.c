// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * --trace and --latency. The order of the steps matters:
 *
 *	1. Resolve the probes and open the output, so that a mistake runs nothing.
 *	2. Start the command, if there is one, and hold it.
 *	3. Start the trace for its pid, and only then release it.
 *	4. Read hits until the processes end, a limit is reached, a signal comes or the output
 *closes.
 *	5. Remove the probes, end the command, and print the summary.
 */
#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/hit_lines.h"
#include "cli/output.h"

#define IDLE_MS 40
#define FLUSH_SIZE 65536

struct tracer {
	struct app *app;
	struct sdtprobe_trace *trace;
	struct sdtprobe_tally *tally; /* for --latency */
	struct command command;
	struct output output;
	uint64_t start_ns;
	uint64_t deadline_ns;		    /* from --duration, or 0 */
	size_t counted;			    /* towards --max-hits */
	struct sdtprobe_trace_totals extra; /* hits that came after that limit */
	struct pid_list processes;	    /* the traced ones that are not known to have ended */
	int pidfd;			    /* of the last of those, or -1 */
	bool was_cut_short;		    /* the command outlived its grace period */
	bool has_uprobes, has_uretprobes;   /* for explaining why the command died */
	err_t error;			    /* the first from a callback, which cannot return one */
};

static bool has_enough_hits(const struct tracer *tracer)
{
	size_t most = tracer->app->options.max_hits;

	return most && tracer->counted >= most;
}

static bool has_reached_limit(const struct tracer *tracer)
{
	return has_enough_hits(tracer) ||
	       (tracer->deadline_ns && monotonic_ns_ago(0) >= tracer->deadline_ns);
}

static void take_hit(const struct sdtprobe_hit *hit, void *data)
{
	struct tracer *tracer = data;
	struct text *text = &tracer->output.text;

	if (has_enough_hits(tracer) ||
	    (tracer->deadline_ns && hit->time_ns > tracer->deadline_ns)) {
		tracer->extra.recorded++;
		tracer->extra.undecided += hit->is_undecided;
		return;
	}
	/* A call that is timed counts once, when it returns. */
	tracer->counted += hit->edge != SDTPROBE_EDGE_ENTRY;
	if (tracer->tally) {
		tracer->error = tracer->error ?: sdtprobe_tally_add(tracer->tally, hit);
		return;
	}
	if (tracer->app->options.json)
		add_json_hit(text, hit);
	else
		add_text_hit(text, hit, tracer->start_ns);
	text_add_char(text, '\n');
	if (text->count >= FLUSH_SIZE)
		output_flush(&tracer->output);
}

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
				    { .fd = tracer->output.fd } };

	if (poll(watched, ARRAY_SIZE(watched), ms) > 0 && watched[1].revents)
		tracer->output.problem = EPIPE;
	/* Pass the signal on, and keep tracing the command while it shuts down. */
	if (tracer->command.pid && stop_signal)
		command_ask_to_end(&tracer->command, stop_signal == SIGINT ? SIGINT : SIGTERM,
				   stop_is_from_terminal);
	if (tracer->output.problem || tracer->error || has_reached_limit(tracer))
		return true;
	if (tracer->command.pid)
		return command_is_over(&tracer->command);
	return stop_signal || have_all_ended(tracer, watched[0].revents);
}

static err_t read_hits(struct tracer *tracer)
{
	bool more = true;

	while (!wait_for_end(tracer, more ? 0 : IDLE_MS)) {
		TRY(sdtprobe_trace_read(tracer->trace, take_hit, tracer, &more));
		if (!more)
			output_flush(&tracer->output);
	}
	tracer->was_cut_short = tracer->command.deadline_ns && !tracer->command.has_ended &&
				!tracer->output.problem;
	TRY(sdtprobe_trace_stop(tracer->trace));
	for (more = true; more && !tracer->output.problem;)
		TRY(sdtprobe_trace_read(tracer->trace, take_hit, tracer, &more));
	output_flush(&tracer->output);
	return tracer->error;
}

static err_t start_trace(struct tracer *tracer, struct sdtprobe_plan *plan)
{
	struct app *app = tracer->app;
	const struct options *options = &app->options;
	SDTPROBE_OPTS(sdtprobe_trace_opts, opts, .pid = tracer->command.pid ?: options->pid,
		      .events = options->events, .buffer_kb = options->buffer_kb,
		      .json_values = options->json, .more_pids = options->pids.at,
		      .more_pid_count = options->pids.count, .cgroup = options->cgroup,
		      .no_inherit = options->no_inherit);

	catch_signals();
	tracer->start_ns = monotonic_ns_ago(0);
	TRY(sdtprobe_trace_start(plan, &opts, &armed_trace));
	tracer->trace = armed_trace;
	tracer->deadline_ns = options->duration_ns ? monotonic_ns_ago(0) + options->duration_ns : 0;
	tracer->processes =
		options->command ? (struct pid_list){ &tracer->command.pid, 1, 0 } : options->pids;
	watch_last_process(tracer);
	if (!options->command)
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
	err_t closing = sdtprobe_trace_finish(tracer->trace, &counted);
	struct sdtprobe_trace_totals totals = *counted;
	bool ends_command = has_reached_limit(tracer) && !stop_signal && tracer->command.pid &&
			    !command_has_ended(&tracer->command);
	uint64_t unwritten;

	armed_trace = NULL;
	totals.recorded -= tracer->extra.recorded;
	totals.undecided -= tracer->extra.undecided;
	unwritten = MINIMUM(tracer->output.unwritten, totals.recorded);
	if (tracer->was_cut_short)
		tell(tracer->app,
		     "sdtprobe: %s was still running, and its later hits are not counted",
		     *tracer->app->options.command);
	command_stop(&tracer->command);
	report_death(tracer);
	/* A command that a limit has ended has not failed. */
	tracer->app->status = ends_command ? 0 : tracer->command.status;
	/* A hit that was read but could not be printed is lost to the user. */
	totals.recorded -= unwritten;
	totals.lost_in_buffer += unwritten;
	error = error
			?: print_summary(
				   tracer->app, &tracer->output,
				   &(struct recording){ .tally = tracer->tally, .totals = totals });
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

err_t run_trace(struct app *app)
{
	bool is_latency = app->options.action == ACTION_LATENCY;
	struct tracer tracer = { .app = app, .pidfd = -1 };
	ON_SCOPE_EXIT(tracer, abort_trace, &tracer);
	struct sdtprobe_plan *plan;

	TRY(make_plan(app, is_latency ? SDTPROBE_FOR_LATENCY : SDTPROBE_FOR_TRACE, &plan));
	if (app->options.dry_run) {
		tell(app,
		     "sdtprobe: this is a dry run: the probes resolve, and nothing was traced");
		return NULL;
	}
	if (is_latency)
		TRY(sdtprobe_tally_new(app->session, &tracer.tally));
	if (app->options.output || app->options.command)
		TRY(sdtprobe_plan_sites(plan, check_site, &tracer));
	TRY(tracer.error);
	if (app->options.command)
		TRY(output_refuse_overwrite(app, command_path(app->arena, *app->options.command)));
	TRY(output_open(app, &tracer.output));
	if (app->options.command)
		TRY(command_start(app->options.command, &tracer.command));
	TRY(start_trace(&tracer, plan));
	/* If a signal came during the start, the command is still held, and must never run. */
	if (!tracer.command.is_released)
		command_stop(&tracer.command);
	return finish_trace(&tracer, read_hits(&tracer));
}
