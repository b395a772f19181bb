// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/trace_options.h"

#include "cli/option_values.h"

#define TRACING "--trace, --calls, --count, --latency or --tree"
#define SHORTEST_INTERVAL_NS 10000000

err_t settle_format(struct options *options)
{
	if (options->json && options->format && options->format != SDTPROBE_JSON)
		return usage_error("--json and another --format cannot be used together");
	options->format = options->json ? SDTPROBE_JSON : options->format;
	options->json = options->format == SDTPROBE_JSON;
	return NULL;
}

static err_t check_format(const struct options *options)
{
	enum action action = options->action;

	if (options->format == SDTPROBE_TABLE && !prints_table(action))
		return usage_error("--format table goes with --count or --latency");
	if (options->format == SDTPROBE_PERFETTO && (!is_tracing(action) || prints_table(action)))
		return usage_error("--format perfetto goes with --calls, --tree or --trace");
	if (options->format == SDTPROBE_FOLDED && !is_tracing(action))
		return usage_error("--format folded goes with " TRACING);
	if (options->format == SDTPROBE_FOLDED && options->interval_ns)
		return usage_error(
			"--interval would repeat the folded stacks, and their readers add "
			"them up");
	return NULL;
}

static err_t check_question(const struct options *options)
{
	enum action action = options->action;

	if ((options->sum || options->histogram) && action != ACTION_COUNT)
		return usage_error("--sum and --hist go with --count");
	if ((options->inner || options->depth) && action != ACTION_TREE)
		return usage_error("--inner and --depth go with --tree");
	if (options->inner && options->depth)
		return usage_error(
			"--inner names the functions beneath, so --depth has none to choose");
	if ((options->interval_ns || options->max_keys) && !prints_table(action))
		return usage_error("--interval and --max-keys go with --count or --latency");
	if (options->interval_ns && options->interval_ns < SHORTEST_INTERVAL_NS)
		return usage_error("--interval must be at least 10ms");
	if (vec_find(probe, &options->probes, probe->until) && !prints_table(action) &&
	    !prints_calls(action))
		return usage_error("--until goes with --calls, --count, --latency or --tree");
	if (options->events && prints_calls(action))
		return usage_error(
			"the events of -e can only be shown, counted or timed, with --trace, "
			"--count or --latency");
	return check_format(options);
}

static err_t check_not_tracing(const struct options *options)
{
	bool is_report = options->action == ACTION_REPORT;

	if (options->events || options->buffer_kb || (options->output && !is_report))
		return usage_error("-e, -o and --buffer-size go with " TRACING);
	if (options->recording && !is_report)
		return usage_error("-i goes with " TRACING);
	if (options->cgroup || options->duration_ns || options->max_hits || options->max_stack_kb ||
	    options->engine || options->no_inherit)
		return usage_error("--cgroup, --duration, --engine, --max-hits, --max-stack and "
				   "--no-inherit go with " TRACING);
	return NULL;
}

/*
 * -x is let through, so that the command line of a live trace needs only -i in place of its
 * command.
 */
static err_t check_recorded(const struct options *options)
{
	if (options->command || options->pid || options->cgroup)
		return with_hint(
			usage_error("-i reads a recording, and takes no command, -p or --cgroup"),
			"a condition can pick threads, by $tid or $comm");
	if (options->events)
		return usage_error(
			"with -i a probe names the events, as GROUP:EVENT, in place of -e");
	if (options->engine || options->buffer_kb || options->interval_ns || options->depth)
		return usage_error("--buffer-size, --depth, --engine and --interval are for a live "
				   "trace, and not for -i");
	return NULL;
}

err_t check_trace_options(const struct options *options)
{
	TRY(check_question(options));
	if (!is_tracing(options->action))
		return check_not_tracing(options);
	if (options->recording)
		TRY(check_recorded(options));
	if (!options->probes.count && !options->events)
		return usage_error("%s needs a probe%s", action_name(options->action),
				   prints_calls(options->action) || options->recording
					   ? ""
					   : ", or events given with -e");
	if (options->command && !*options->command)
		return usage_error("-- needs a command after it");
	if (options->command && options->pid)
		return usage_error("a trace is for -p or for a command, not both");
	if (options->no_inherit && !options->command && !options->pid)
		return usage_error("--no-inherit goes with -p or a command");
	if (options->cache || options->replace)
		return usage_error("--cache and --replace do not go with a trace");
	return NULL;
}
