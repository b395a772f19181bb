/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: the traced command, held before its first instruction until the probes are armed. */
#pragma once

#include "base/error.h"

struct command {
	pid_t pid;
	bool has_ended;
	uint64_t deadline_ns; /* once it has been asked to end */
	int status;	      /* as a shell would give it */
};

/* The file that is run for @name, as far as PATH shows. */
const char *command_path(struct arena *arena, const char *name);
err_t command_start(char **words, struct command *command);
void command_release(const struct command *command);
/* Does not wait. */
bool command_has_ended(struct command *command);
/* Sends the signal, unless the command has had one: from here, or from the terminal as we did. */
void command_ask_to_end(struct command *command, int signal, bool is_from_terminal);
/* Whether it has ended, or has had its moment to do so. */
bool command_is_over(struct command *command);
/* Asks it to end, and waits until it is over. */
void command_stop(struct command *command, int signal);
