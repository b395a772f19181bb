/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses whose hits an instance keeps, through its pid filters. Only for engine/tracefs/. */
#pragma once

#include "engine/tracefs/tracefs.h"

/*
 * Keeps only the hits of the threads of @pid and of its descendants. The instance must have
 * event-fork set already, so that the kernel adds those that start later.
 */
err_t filter_for_process(const struct tracefs *tracefs, const char *instance, pid_t pid);
/* Keeps the hits of every process but this one. */
err_t filter_out_self(const struct tracefs *tracefs, const char *instance);
/* How many of the threads that filter_for_process() follows are alive. */
size_t count_followed(const struct tracefs *tracefs, const char *instance);

/* Whether our process ids are the ones that the kernel records. */
bool is_in_first_pid_namespace(void);
