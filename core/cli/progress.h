/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows on a terminal what the library is doing, once that has taken a second. */
#pragma once

#include <stddef.h>

/* For sdtprobe_opts.on_progress. */
void progress_report(const char *work, size_t done, size_t total, void *data);
/* Erases the line until the next report. It must come before any output. */
void progress_hide(void);
/* The same, and the next work has a second again. */
void progress_end(void);
