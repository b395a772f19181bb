/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a trace.dat with libtracecmd. These are the calls of struct front_end. */
#pragma once

#include "cli/cli.h"

err_t open_trace_dat(struct arena *arena, const char *path, struct trace_file *file);
err_t tally_trace_dat(struct trace_file *file, struct sdtprobe_tally *tally, uint64_t *count);
