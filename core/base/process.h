/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small facts about processes and signals, for the library and the command line alike. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* Whether the signal can be caught, and by default ends a process. */
bool signal_ends_process(int number);
/* "nginx (pid 7)", for an id as /proc spells it. */
const char *describe_process(struct arena *arena, const char *pid);
/* Whether seccomp restricts the process. To be safe, also true if its status cannot be read. */
bool has_seccomp_filter(struct arena *arena, pid_t pid);
/* The ids of the threads of @pid, and perhaps of all its descendants but this process. */
struct strings live_tasks(struct arena *arena, pid_t pid, bool children_too);
/* The inode of our pid namespace; or 0 if it is the first, whose ids are the kernel's own. */
uint32_t own_pid_namespace(void);
