/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The entry point of the command line, which sdtprobe and trace-cmd probe share. All of core/cli
 * uses only the public API and core/base.
 */
#pragma once

#include "base/error.h"

/* What a summary is printed from, after a live trace or for a trace.dat. */
struct recording {
	struct sdtprobe_tally *tally; /* NULL after --trace, which prints each hit instead */
	struct sdtprobe_trace_totals totals;
	bool is_untimed; /* its clock does not count nanoseconds, so it has no latencies */
};

/* What differs between the two programs. */
struct front_end {
	const char *name; /* the command as the user types it, for --help and hints */
	/*
	 * Reads a trace.dat into @recording, whose tally the caller has made. NULL if this program
	 * cannot read one.
	 */
	err_t (*read_recording)(const char *path, struct recording *recording);
};

/* Runs one command line, and returns the exit status. */
int cli_main(const struct front_end *front_end, int argc, char **argv);
