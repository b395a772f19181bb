// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * --trace and --latency. The order of the steps matters:
 *
 *	1. Resolve the probes and open the output, so that a mistake runs nothing.
 *	2. Start the command, if there is one, and hold it.
 *	3. Start the trace for its pid, and only then release it.
 *	4. Read hits until the process ends, a signal comes or the output closes.
 *	5. Remove the probes, end the command, and print the summary.
 */
#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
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
	int pidfd;			  /* of the traced process, or -1 */
	bool was_cut_short;		  /* the command outlived its grace period */
	bool has_uprobes, has_uretprobes; /* for explaining why the command died */
	err_t error;			  /* the first from a callback, which cannot return one */
};

static void add_seconds(struct text *text, uint64_t ns)
{
	text_add_decimal(text, ns / NS_PER_S);
	/* Adding 1000000 pads the microseconds to six digits. The point then overwrites the 1. */
	text_add_decimal(text, 1000000 + ns % NS_PER_S / 1000);
	text->at[text->count - 7] = '.';
}

/* The key is there only if some value has that flaw. */
static void add_flawed_names(struct text *text, const struct sdtprobe_hit *hit, const char *key,
			     enum sdtprobe_flaw flaw)
{
	bool has_any = false;

	for (size_t i = 0; i < hit->value_count; i++) {
		if (!(hit->values[i]->flaws & flaw))
			continue;
		if (!has_any)
			json_open(text, key, '[');
		has_any = true;
		json_text(text, NULL, hit->values[i]->name);
	}
	if (has_any)
		text_add_char(text, ']');
}

static void add_json_hit(struct text *text, const struct sdtprobe_hit *hit)
{
	text_add(text, "{\"time\":");
	add_seconds(text, hit->time_ns);
	json_text(text, "comm", hit->comm);
	json_number(text, "pid", hit->pid);
	json_number(text, "tid", hit->tid);
	json_text(text, "event", hit->event);
	json_open(text, "args", '{');
	for (size_t i = 0; i < hit->value_count; i++)
		json_raw(text, hit->values[i]->name, hit->values[i]->text);
	text_add_char(text, '}');
	add_flawed_names(text, hit, "cut", SDTPROBE_CUT);
	add_flawed_names(text, hit, "unreadable", SDTPROBE_UNREADABLE);
	add_flawed_names(text, hit, "unverified", SDTPROBE_UNVERIFIED);
	text_add_char(text, '}');
}

static void add_text_hit(struct text *text, const struct sdtprobe_hit *hit, uint64_t start_ns)
{
	text_add_printable(text, hit->comm);
	text_add_char(text, '-');
	text_add_decimal(text, hit->tid);
	text_add(text, "  ");
	add_seconds(text, hit->time_ns - MINIMUM(start_ns, hit->time_ns));
	text_add(text, "  ");
	text_add(text, strchr(hit->event, ':') + 1);
	text_add_char(text, ':');
	for (size_t i = 0; i < hit->value_count; i++) {
		text_add_char(text, ' ');
		text_add(text, hit->values[i]->name);
		text_add_char(text, '=');
		text_add(text, hit->values[i]->text);
	}
}

static void take_hit(const struct sdtprobe_hit *hit, void *data)
{
	struct tracer *tracer = data;
	struct text *text = &tracer->output.text;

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

/*
 * Waits for up to @ms, and returns whether the trace should end. The output is polled for no event,
 * so it reports only an error or a hang-up, which means that its reader has gone.
 */
static bool wait_for_end(struct tracer *tracer, int ms)
{
	struct pollfd watched[] = { { .fd = tracer->pidfd, .events = POLLIN },
				    { .fd = tracer->output.fd } };
	pid_t pid = tracer->app->options.pid;

	if (poll(watched, ARRAY_SIZE(watched), ms) > 0 && watched[1].revents)
		tracer->output.problem = EPIPE;
	/* Pass the signal on, and keep tracing the command while it shuts down. */
	if (tracer->command.pid && stop_signal)
		command_ask_to_end(&tracer->command, stop_signal == SIGINT ? SIGINT : SIGTERM,
				   stop_is_from_terminal);
	if (tracer->output.problem || tracer->error)
		return true;
	if (tracer->command.pid)
		return command_is_over(&tracer->command);
	return stop_signal || (pid && (watched[0].revents || (kill(pid, 0) && errno == ESRCH)));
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
		      .json_values = options->json);

	catch_signals();
	tracer->start_ns = monotonic_ns_ago(0);
	TRY(sdtprobe_trace_start(plan, &opts, &armed_trace));
	tracer->trace = armed_trace;
	tracer->pidfd = opts.pid ? (int)syscall(SYS_pidfd_open, opts.pid, 0) : -1;
	if (tracer->pidfd >= 0)
		arena_own_fd(app->arena, tracer->pidfd);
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
	uint64_t unwritten = MINIMUM(tracer->output.unwritten, totals.recorded);

	armed_trace = NULL;
	if (tracer->was_cut_short)
		tell(tracer->app,
		     "sdtprobe: %s was still running, and its later hits are not counted",
		     *tracer->app->options.command);
	command_stop(&tracer->command);
	report_death(tracer);
	tracer->app->status = tracer->command.status;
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
	struct tracer tracer = { .app = app };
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
