/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The line that defines one site of an event to the kernel, and the limits on it:
 *
 *	p:probe_app/work /usr/bin/app:0x1139 n=%di:s32
 */
#pragma once

#include "model/event.h"

/* "name=fetch:type ..." */
const char *spell_arguments(struct arena *arena, const struct event *event,
			    const struct event_site *site);
const char *spell_definition(struct arena *arena, const struct event *event,
			     const struct event_site *site);

/* Checks the limits on a whole event, and that nothing in it could end or extend a command. */
err_t check_event(struct arena *arena, const struct event *event);
/* The kernel's parser has no quoting, so a file with an odd path is named by our descriptor. */
void choose_kernel_path(struct probed_file *file);
