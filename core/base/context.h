/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every layer may know of its session: the memory, the settings and where messages go. */
#pragma once

#include "base/arena.h"
#include "sdtprobe.h"

struct context {
	struct arena *arena;
	struct sdtprobe_opts opts;
};

void say(const struct context *context, enum sdtprobe_level level, const char *format, ...)
	PRINTF_LIKE(3);
