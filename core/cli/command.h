/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: the traced command, held before its first instruction until the probes are armed. */
#pragma once

#include "base/error.h"

struct command {
	pid_t pid;
	bool has_ended;
	int status; /* as a shell would give it */
};

err_t command_start(char **words, struct command *command);
void command_release(const struct command *command);
/* Does not wait. */
bool command_has_ended(struct command *command);
/* Sends the signal, and gives the command a moment to end. */
void command_stop(struct command *command, int signal);
