/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the kernel that is to get the definitions accepts. It is plain data, so that definitions can
 * be made offline too. tracefs.c fills it in for the running kernel.
 */
#pragma once

#include <stdbool.h>

/* The kernel's limits on one fetch argument. */
struct fetch_limits {
	unsigned int length;  /* in characters, with the type */
	unsigned int nesting; /* of +OFFSET(...) */
};

#define USUAL_FETCH_LIMITS ((struct fetch_limits){ .length = 63, .nesting = 14 })
/* Since the kernel's parser was rewritten to keep its own stack, in Linux 7.3. */
#define NEWER_FETCH_LIMITS ((struct fetch_limits){ .length = 255, .nesting = 8 })

struct abilities {
	bool kprobes, uprobes, fprobes;
	bool several_sites;	  /* a definition can be appended to an event */
	bool semaphores;	  /* a uprobe can raise a marker's semaphore */
	bool constants;		  /* \42 as a fetch argument */
	bool user_strings;	  /* the type ustring */
	bool symbol_strings;	  /* the type symstr */
	bool dentry_names;	  /* the types %pd and %pD */
	bool arguments_at_return; /* $argN in a kretprobe */
	bool excludes_pids;	  /* it has set_event_notrace_pid */
	bool panics_on_warning;	  /* panic_on_warn or warn_limit is set */
	struct fetch_limits fetch;
	const char *tracefs; /* where it is mounted; NULL when working offline */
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
