/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line once it has been parsed, and the texts that name its options. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * The order counts: those from DELETE to MARKERS take filters, and from TRACE to TREE they trace.
 */
enum action {
	ACTION_NONE,
	ACTION_ADD,
	ACTION_DEFINE,
	ACTION_DELETE,
	ACTION_LIST,
	ACTION_FUNCTIONS,
	ACTION_MARKERS,
	ACTION_LINES,
	ACTION_VARIABLES,
	ACTION_TRACE,
	ACTION_LATENCY,
	ACTION_COUNT,
	ACTION_CALLS,
	ACTION_TREE,
	ACTION_REPORT,
	ACTION_FEATURES,
	ACTION_HELP,
	ACTION_VERSION,
};

/*
 * What -x or -m named. With neither, the target is the process of -p, the traced command or the
 * kernel.
 */
struct target_name {
	const char *file, *module;
	bool is_kernel; /* the probe said "kprobe:" or the like, so -p and a command do not apply */
};

/* A probe as the user gave it, with the target that was in force at that point. */
struct asked_probe {
	const char *text;
	struct target_name target;
	struct asked_probe *until; /* or NULL */
};

struct pid_list VEC(pid_t);

/* Most members hold the option of the same name. One that was not given is zero. */
struct options {
	enum action action;
	struct VEC(struct asked_probe) probes; /* also the places of -L and -V */
	struct target_name target;	       /* from the last -x or -m */
	const char *filter;		       /* all the filters, joined by | */
	struct strings debug_dirs;	       /* ends with NULL */
	const char *vmlinux, *source_dir, *symfs, *events, *output, *recording, *cgroup;
	const char *sum, *histogram, *inner;
	struct pid_list pids;
	pid_t pid; /* the first of those */
	pid_t namespace_pid;
	size_t max_probes, max_bytes, max_hits, max_keys, max_stack_kb, buffer_kb, depth;
	uint64_t duration_ns, interval_ns;
	enum sdtprobe_format format; /* JSON if, and only if, json is set */
	enum sdtprobe_engine engine;
	char **command; /* of a trace: the words after "--", ending with NULL */
	bool verbose, quiet, force, dry_run, replace, unsafe, json, cache, bootconfig;
	bool externs, range, no_inlines, no_demangle, demangle_kernel, symfs_is_flat, no_inherit,
		no_disk_cache;
};

static inline bool is_tracing(enum action action)
{
	return action >= ACTION_TRACE && action <= ACTION_TREE;
}

static inline bool prints_table(enum action action)
{
	return action == ACTION_LATENCY || action == ACTION_COUNT;
}

static inline bool prints_calls(enum action action)
{
	return action == ACTION_CALLS || action == ACTION_TREE;
}

/* The option that asks for it. */
const char *action_name(enum action action);
/* Fills in @options, which then points into @arena and the strings of @argv. */
err_t parse_options(struct arena *arena, int argc, char **argv, struct options *options);
/* For sdtprobe_opts.rename_option: returns the flag for one of the library's names, or NULL. */
const char *flag_for_option(const char *name, void *data);
/* Prints --help, with @name as the command. */
void print_help(const char *name);
