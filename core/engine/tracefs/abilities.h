/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the destination kernel accepts, as plain data. */
#pragma once

#include <stdbool.h>

/* On one fetch argument. */
struct fetch_limits {
	unsigned int length;  /* in characters, with the type */
	unsigned int nesting; /* of +OFFSET(...) */
};

#define USUAL_FETCH_LIMITS ((struct fetch_limits){ .length = 63, .nesting = 14 })
/* Since the kernel's parser was rewritten to keep its own stack, in Linux 7.3. */
#define NEWER_FETCH_LIMITS ((struct fetch_limits){ .length = 255, .nesting = 8 })

struct abilities {
	bool kprobes, uprobes, fprobes;
	bool several_sites, semaphores, constants, user_strings;
	bool symbol_strings, dentry_names, arguments_at_return;
	bool excludes_pids; /* set_event_notrace_pid */
	bool panics_on_warning;
	struct fetch_limits fetch;
	const char *tracefs; /* NULL when working offline */
};

/* What is assumed offline. */
#define USUAL_ABILITIES                              \
	((struct abilities){ .kprobes = true,        \
			     .uprobes = true,        \
			     .several_sites = true,  \
			     .semaphores = true,     \
			     .constants = true,      \
			     .user_strings = true,   \
			     .symbol_strings = true, \
			     .dentry_names = true,   \
			     .fetch = USUAL_FETCH_LIMITS })
