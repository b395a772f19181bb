/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "cli/cli.h"

/* For struct front_end. */
err_t read_recording(const char *path, struct sdtprobe_tally *tally,
		     struct sdtprobe_trace_totals *totals);
