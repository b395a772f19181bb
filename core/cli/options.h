/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "base/error.h"
#include "base/text.h"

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
	ACTION_REPORT,
	ACTION_FEATURES,
	ACTION_HELP,
	ACTION_VERSION,
};

/* Both NULL for the kernel, or with -p, the process. */
struct target_name {
	const char *file, *module;
	bool is_kernel; /* whatever process or command there is */
};

struct asked_probe {
	const char *text;
	struct target_name target;
};

struct options {
	enum action action;
	struct VEC(struct asked_probe) probes; /* for -L and -V too */
	struct target_name target;	       /* the last one named */
	const char *filter;
	struct strings debug_dirs;
	const char *vmlinux, *source_dir, *symfs, *events, *output, *recording;
	pid_t pid, namespace_pid;
	size_t max_probes, buffer_kb;
	char **command;
	bool verbose, quiet, force, dry_run, replace, unsafe, json, cache, bootconfig;
	bool externs, range, no_inlines, no_demangle, demangle_kernel, symfs_is_flat;
};

err_t parse_options(struct arena *arena, int argc, char **argv, struct options *options);
/* For sdtprobe_opts.rename_option: the flag that stands for one of the library's options. */
const char *flag_for_option(const char *name, void *data);
void print_help(const char *name);
