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
