/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values of options: counts, process ids, times and engines. @option is for the message. */
#pragma once

#include "cli/options.h"

#define usage_error(...) fail(SDTPROBE_EUSAGE, __VA_ARGS__)

err_t take_count(const char *option, const char *value, size_t *count);
err_t take_pid(const char *option, const char *value, pid_t *pid);
/* Adds ids that are apart by commas or blanks, as pgrep and pidof print them. */
err_t take_pids(struct arena *arena, const char *value, struct pid_list *pids);
/* A number, which may have a fraction, and a unit. Without one it is seconds. */
err_t take_duration(const char *option, const char *value, uint64_t *ns);
err_t take_engine(const char *value, enum sdtprobe_engine *engine);
err_t take_format(const char *value, enum sdtprobe_format *format);
