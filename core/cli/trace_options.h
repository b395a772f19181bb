/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refuses the options of a trace that do not go together, or that go with another action. */
#pragma once

#include "cli/options.h"

/* Makes --json and --format agree. */
err_t settle_format(struct options *options);
err_t check_trace_options(const struct options *options);
