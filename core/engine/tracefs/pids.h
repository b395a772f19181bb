/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside kernel/: whose hits an instance keeps. */
#pragma once

#include "engine/tracefs/tracefs.h"

/* Only the threads of @pid and of its descendants. The instance must follow forks already. */
err_t filter_for_process(const struct tracefs *tracefs, const char *instance, pid_t pid);
/* All but this process. */
err_t filter_out_self(const struct tracefs *tracefs, const char *instance);
/* How many of the threads that filter_for_process() follows are alive. */
size_t count_followed(const struct tracefs *tracefs, const char *instance);

/* Whether our process ids are the ones that the kernel records. */
bool is_in_first_pid_namespace(void);
