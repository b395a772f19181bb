/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The command that a trace runs. It is held before its first instruction until the probes are
 * enabled.
 */
#pragma once

#include "base/error.h"

struct command {
	pid_t pid;
	bool is_released, has_ended;
	/* The signal that it was asked to end with, and the one that it died of; 0 for none. */
	int asked_signal, fatal_signal;
	uint64_t deadline_ns; /* when we stop waiting for it; 0 until it is asked to end */
	int status;	      /* its exit status, or 128 plus a signal, as in a shell */
};

/* Returns the file that execvp() would run for @name, or @name if PATH has none. */
const char *command_path(struct arena *arena, const char *name);
/*
 * Raises our limit on open files to the hard limit, since a probed process can map a thousand
 * libraries. Call it before command_start(), which gives the command the original limit.
 */
void raise_descriptor_limit(void);
/* Starts @words, which ends with NULL, and returns once the child is held. */
err_t command_start(char **words, struct command *command);
/* Lets the held command run. */
void command_release(struct command *command);
/* Reaps the command and records its status if it has ended. Never waits. */
bool command_has_ended(struct command *command);
/*
 * Sends @signal and starts a grace period; later calls do nothing. @is_from_terminal says that we
 * got the signal by Ctrl-C, in which case the command may have had it already.
 */
void command_ask_to_end(struct command *command, int signal, bool is_from_terminal);
/* Whether it has ended, or its grace period has run out. */
bool command_is_over(struct command *command);
/*
 * Asks a struct command to end, and waits until command_is_over(). One that is still held is
 * killed. Does nothing if it was never started.
 */
void command_stop(void *command);
