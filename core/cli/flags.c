// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The library's messages name options and calls as sdtprobe.h does. This table gives the flag that
 * a user of the command line would type for each.
 */
#include "cli/options.h"

static const struct {
	const char *name, *flag;
} flags[] = {
	{ "SDTPROBE_DETAIL", "-v" },
	{ "SDTPROBE_ENGINE_TRACEFS", "--engine tracefs" },
	{ "SDTPROBE_FOR_CALLS", "--calls" },
	{ "SDTPROBE_FOR_TRACE", "--trace" },
	{ "sdtprobe_apply_opts.force", "-f" },
	{ "sdtprobe_apply_opts.replace", "--replace" },
	{ "sdtprobe_delete()", "-d" },
	{ "sdtprobe_events_opts.force", "--force" },
	{ "sdtprobe_features()", "--features" },
	{ "sdtprobe_markers()", "-S" },
	{ "sdtprobe_opts.debug_dirs", "--debug-dir" },
	{ "sdtprobe_opts.offline", "-D, -F, -S, -L or -V" },
	{ "sdtprobe_opts.source_dir", "-s" },
	{ "sdtprobe_opts.vmlinux", "-k" },
	{ "sdtprobe_plan_add()", "-a" },
	{ "sdtprobe_plan_add_span()", "--until" },
	{ "sdtprobe_plan_opts.depth", "--depth" },
	{ "sdtprobe_plan_opts.inner", "--inner" },
	{ "sdtprobe_plan_opts.max_bytes", "--max-bytes" },
	{ "sdtprobe_plan_opts.max_sites", "--max-probes" },
	{ "sdtprobe_plan_opts.max_stack_kb", "--max-stack" },
	{ "sdtprobe_plan_opts.no_inlines", "--no-inlines" },
	{ "sdtprobe_plan_opts.unsafe", "--unsafe" },
	{ "sdtprobe_target_opts.file", "-x" },
	{ "sdtprobe_target_opts.module", "-m" },
	{ "sdtprobe_target_opts.pid", "-p" },
	{ "sdtprobe_trace", "sdtprobe --trace" },
	{ "sdtprobe_trace_opts.max_keys", "--max-keys" },
	{ "sdtprobe_trace_opts.no_inherit", "--no-inherit" },
	{ "sdtprobe_trace_opts.pid", "-p" },
};

const char *flag_for_option(const char *name, UNUSED void *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (equal(name, flags[i].name))
			return flags[i].flag;
	return NULL;
}
