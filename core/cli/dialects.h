/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Accepts places as bpftrace and gdb write them. dialects.c lists the forms. */
#pragma once

#include "cli/options.h"

/*
 * Checks the syntax of @probe. If it is written in one of those forms, rewrites its text, and also
 * its target if the form names one. Returns the syntax error if it is still malformed.
 */
err_t translate_probe(struct arena *arena, struct sdtprobe *session, struct asked_probe *probe);
