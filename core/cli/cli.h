/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The command line, shared by sdtprobe and trace-cmd probe. It uses the public
 * API and base/ only.
 */
#pragma once

#include "base/error.h"

struct recording {
	struct sdtprobe_tally *tally;
	struct sdtprobe_trace_totals totals;
	bool is_untimed; /* its clock does not count nanoseconds */
};

struct front_end {
	const char *name;
	/* Feeds the hits of a trace.dat to the tally. NULL if this front end cannot read one. */
	err_t (*read_recording)(const char *path, struct recording *recording);
};

/* Returns the exit status. */
int cli_main(const struct front_end *front_end, int argc, char **argv);
