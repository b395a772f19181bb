/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a running process still has a file's own code at some place. */
#pragma once

#include "program/code/program.h"
#include "program/process.h"

/* Fails with the reason if a probe in the file would miss the process, or harm it. */
err_t check_live_code(const struct process *process, struct program *program, vaddr_t address);
