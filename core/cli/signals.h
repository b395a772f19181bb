/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Signal handling, so that no signal that can be caught ends the program before it has cleaned up
 * in the kernel.
 */
#pragma once

#include <signal.h>

#include "sdtprobe.h"

/*
 * The first signal that asked the program to stop, or 0; and whether that was a Ctrl-C at the
 * terminal.
 */
extern volatile sig_atomic_t stop_signal, stop_is_from_terminal;
/* Set by SIGUSR1, after catch_table_signal(). Whoever prints the table clears it. */
extern volatile sig_atomic_t is_table_wanted;
/* The trace that the handler removes if this program crashes, or NULL. */
extern struct sdtprobe_trace *armed_trace;

/* From now on, SIGUSR1 asks for a table, and the next call leaves it so. */
void catch_table_signal(void);
/* From now on, a signal that would end the program sets stop_signal instead. */
void catch_signals(void);
/*
 * Like catch_signals(), but also blocks them until release_signals(). The library gives up a change
 * when it sees a pending signal, so it would miss one that our handler had taken just before the
 * library blocked signals itself.
 */
void catch_and_hold_signals(void);
/* Unblocks the held signals. It may be called more than once. */
void release_signals(void);
/*
 * Waits until @fd can be written, and returns true. Once a signal has asked us to stop, even one
 * that is still blocked, it polls @polls_after_stop more times for 0.1 s each and then returns
 * false.
 */
bool wait_for_room(int fd, int polls_after_stop);
