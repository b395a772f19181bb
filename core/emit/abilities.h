/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the destination kernel accepts, as plain data. */
#pragma once

#include <stdbool.h>

struct abilities {
	bool kprobes, uprobes;
	bool several_sites, semaphores, constants, user_strings;
	bool symbol_strings, dentry_names, arguments_at_return;
	const char *tracefs; /* NULL when working offline */
};

/* Offline, what every kernel from 5.4 on has. */
#define USUAL_ABILITIES                              \
	((struct abilities){ .kprobes = true,        \
			     .uprobes = true,        \
			     .several_sites = true,  \
			     .semaphores = true,     \
			     .constants = true,      \
			     .user_strings = true,   \
			     .symbol_strings = true, \
			     .dentry_names = true })
