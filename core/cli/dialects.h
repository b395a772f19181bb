/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: places as bpftrace and gdb write them. */
#pragma once

#include "cli/options.h"

/* Rewrites a probe that is malformed as ours, but is one of those. It may name its own target. */
err_t translate_probe(struct arena *arena, struct sdtprobe *session, struct asked_probe *probe);
