/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: the traced command, held before its first instruction until the probes are armed. */
#pragma once

#include "base/error.h"

struct command {
	pid_t pid;
	bool is_released, has_ended;
	int asked_signal, fatal_signal; /* or 0 */
	uint64_t deadline_ns;		/* once it has been asked to end */
	int status;			/* as a shell would give it */
};

/* The file that is run for @name, as far as PATH shows. */
const char *command_path(struct arena *arena, const char *name);
/* A process can map a thousand libraries. The command gets the limit that we were given. */
void raise_descriptor_limit(void);
err_t command_start(char **words, struct command *command);
void command_release(struct command *command);
/* Does not wait. */
bool command_has_ended(struct command *command);
/* Sends the signal, unless the command has had one: from here, or from the terminal as we did. */
void command_ask_to_end(struct command *command, int signal, bool is_from_terminal);
/* Whether it has ended, or has had its moment to do so. */
bool command_is_over(struct command *command);
/* Asks it to end, and waits until it is over. One that is still held is killed. */
void command_stop(void *command);
