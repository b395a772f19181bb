/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A change to the kernel's definitions, under the lock. */
#pragma once

#include "engine/tracefs/lock.h"

struct change {
	const struct tracefs *tracefs;
	struct arena *arena;
	struct lock lock;
	int files[PROBE_KINDS];
	unsigned int steps;
	struct listed_sites listed; /* when the lock was taken */
};

err_t change_begin(struct arena *arena, const struct tracefs *tracefs, struct change *change);
/* It may be called before the block ends. The arena and the list stay usable. */
void change_end(void *change);
#define SCOPED_CHANGE(name)                                                                  \
	struct change name = { .lock = NO_LOCK, .files = { [0 ... PROBE_KINDS - 1] = -1 } }; \
	ON_SCOPE_EXIT(name, change_end, &name)

/* These return 0 or an errno. @line ends with a newline. Removing allocates nothing. */
int change_write(struct change *change, enum probe_kind kind, const char *line);
int change_define(struct change *change, const struct event *event, const struct event_site *site);
int change_remove(struct change *change, enum probe_kind kind, const char *group, const char *name);
/* The same, outside a change: @fd is open on the events file of its kind. */
int remove_definition(int fd, const char *group, const char *name);

bool change_is_interrupted(const struct change *change);
/* The same for use in a loop: it looks on every 16th call. */
bool change_should_stop(struct change *change);
