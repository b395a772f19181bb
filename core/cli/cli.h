/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The entry point of the command line, which sdtprobe and trace-cmd probe share. All of core/cli
 * uses only the public API and core/base.
 */
#pragma once

#include "base/error.h"

/* A trace.dat that is being read. */
struct trace_file {
	struct sdtprobe_recording_opts opts;
	uint64_t start_ns; /* the time of its first record */
	uint64_t lost;	   /* hits; it is complete once all the records have been read */
	bool is_untimed;   /* its clock does not count nanoseconds, so it has no durations */
};

/* What differs between the two programs. Only one can read a trace.dat, and the other has NULLs. */
struct front_end {
	const char *name; /* the command as the user types it, for --help and hints */
	/* @file must stay where it is. On success, the rest of the run is in a child process. */
	err_t (*open_trace_file)(struct arena *arena, const char *path, struct trace_file *file);
	/* Adds all of its records to @tally, and counts them. */
	err_t (*tally_trace_file)(struct trace_file *file, struct sdtprobe_tally *tally,
				  uint64_t *count);
};

/* Runs one command line, and returns the exit status. */
int cli_main(const struct front_end *front_end, int argc, char **argv);
