/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a file that is not being probed has a place of that name too, to tell the user so. */
#pragma once

#include "base/context.h"
#include "syntax/probe.h"

/*
 * The file that has the place of @spec, or NULL. It is for a remark, so it says nothing, downloads
 * nothing and reads no large debug information. @needed_too looks in the libraries as well.
 */
const char *file_with_place(const struct context *context, const struct sdtprobe_target_opts *opts,
			    bool needed_too, const struct probe_spec *spec);
