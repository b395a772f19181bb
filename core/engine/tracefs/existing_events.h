/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has a live trace record events that somebody else has made, or that the kernel has. */
#pragma once

#include "engine/tracefs/source.h"

err_t enable_existing_events(struct tracefs_source *source, const struct tracefs_job *job);
