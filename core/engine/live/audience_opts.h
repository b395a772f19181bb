/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads whose hits are wanted from a trace's options, and checks that they exist. */
#pragma once

#include "base/context.h"
#include "base/error.h"
#include "engine/audience.h"

err_t audience_of(const struct context *context, const struct sdtprobe_trace_opts *opts,
		  struct audience *audience);
