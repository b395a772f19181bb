/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a trace.dat, which only trace-cmd probe can do, since it alone links libtracecmd. */
#pragma once

#include "cli/cli.h"

/*
 * Adds every hit in the file at @path to recording->tally, which the caller has made, and fills in
 * the rest of @recording. A damaged file gives SDTPROBE_EFILE.
 */
err_t read_recording(const char *path, struct recording *recording);
