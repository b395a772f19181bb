/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Downloads debug files and source files, by build id, from debuginfod servers. */
#pragma once

#include "base/context.h"

/* Whether DEBUGINFOD_URLS names any server. */
bool debuginfod_is_configured(void);
/* Whether this build and this machine have the client library. */
bool debuginfod_is_installed(void);
/* The local path of the debug file, or with @source, of that source file. NULL if there is none. */
const char *debuginfod_fetch(const struct context *context, const char *build_id,
			     const char *source);
