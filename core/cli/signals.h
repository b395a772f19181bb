/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside cli/: no signal that can be caught ends the program before the kernel is tidy. */
#pragma once

#include <signal.h>

#include "sdtprobe.h"

/* The signal that asked the program to stop, once catch_signals() has been called. */
extern volatile sig_atomic_t stop_signal, stop_is_from_terminal;
/* What to remove if the program itself crashes, or NULL. */
extern struct sdtprobe_trace *armed_trace;

void catch_signals(void);
/*
 * Also keeps them pending, which is how the library learns that a change is to be given up.
 * One that was handled before the library got to blocking it would be missed.
 */
void catch_and_hold_signals(void);
void release_signals(void);
/*
 * Waits until a line can be written. Once a signal has come, even one that is blocked, it gives up
 * after that many more polls of a tenth of a second.
 */
bool wait_for_room(int fd, int polls_after_stop);
