/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A change to the kernel's definitions. It holds the lock, the open events files and the list of
 * what was defined at the start, so that names can be checked and then written without a race.
 * It undoes nothing by itself: transaction.c does that for an add.
 */
#pragma once

#include "engine/tracefs/lock.h"

struct change {
	const struct tracefs *tracefs;
	struct arena *arena;
	struct lock lock;
	int files[PROBE_KINDS];	    /* the events file of each kind, or -1 if there is none */
	unsigned int steps;	    /* how often change_should_stop() was called */
	struct listed_sites listed; /* when the lock was taken */
};

/* Opens the files, takes the lock and lists the definitions. Declare @change by SCOPED_CHANGE(). */
err_t change_begin(struct arena *arena, const struct tracefs *tracefs, struct change *change);
/*
 * Closes the files and releases the lock. SCOPED_CHANGE() does this at the end of the block, but it
 * may be called earlier too. The arena and the list stay usable.
 */
void change_end(void *change);
#define SCOPED_CHANGE(name)                                                                  \
	struct change name = { .lock = NO_LOCK, .files = { [0 ... PROBE_KINDS - 1] = -1 } }; \
	ON_SCOPE_EXIT(name, change_end, &name)

/*
 * These return 0 or an errno. @line ends with a newline. Removing allocates nothing, so it can undo
 * a change that ran out of memory.
 */
int change_write(struct change *change, enum probe_kind kind, const char *line);
int change_define(struct change *change, const struct event *event, const struct event_site *site);
int change_remove(struct change *change, enum probe_kind kind, const char *group, const char *name);
/* As change_remove(), outside a change: @fd is open on the events file of the event's kind. */
int remove_definition(int fd, const char *group, const char *name);

/* Whether a signal is waiting that asks for the change to be undone. */
bool change_is_interrupted(const struct change *change);
/* The same for use in a loop: it looks on every 16th call. */
bool change_should_stop(struct change *change);
