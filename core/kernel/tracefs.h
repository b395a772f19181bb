/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The running kernel's probe events.
 *
 * libtracefs finds and mounts tracefs, and runs instances. Definitions are written here, since its
 * dynamic event calls have no semaphores, list uprobes twice, and reread the list for each event.
 */
#pragma once

#include <signal.h>

#include "base/context.h"
#include "base/file.h"
#include "emit/abilities.h"
#include "emit/event.h"

struct tracefs {
	const struct context *context;
	const char *path;
	struct abilities abilities;
};

/* Mounts it if @may_mount and need be. */
err_t tracefs_connect(const struct context *context, bool may_mount, struct tracefs *tracefs);
const char *tracefs_path(struct arena *arena, const struct tracefs *tracefs, const char *name);
/* One write, which the kernel takes whole or not at all. Returns 0 or an errno. */
int tracefs_put(struct arena *arena, const struct tracefs *tracefs, const char *name,
		const char *text);

/* One line of uprobe_events or kprobe_events. */
struct listed_site {
	const char *line;
	const char *group, *name;
	const char *place; /* a path, or a kprobe's [MODULE:]SYMBOL[+OFFSET] */
	const char *arguments;
	struct file_offset offset, semaphore;
	unsigned int maxactive;
	bool is_kernel, is_return;
};

struct listed_sites VEC(struct listed_site);

bool parse_listed_site(struct arena *arena, const char *line, bool is_kernel,
		       struct listed_site *site);
err_t tracefs_list(struct arena *arena, const struct tracefs *tracefs, struct listed_sites *sites);

/* A change to the definitions: under the lock, with the signals that end a process held back. */
struct change {
	const struct tracefs *tracefs;
	struct arena *arena;
	int lock, files[2];
	sigset_t held, before;
	bool holds_signals;
	unsigned int steps;
	struct listed_sites listed; /* when the lock was taken */
};

err_t change_begin(struct arena *arena, const struct tracefs *tracefs, struct change *change);
void change_end(struct change *change);
#define SCOPED_CHANGE(name) \
	struct change name CLEANUP(change_end) = { .lock = -1, .files = { -1, -1 } }

/* These return 0 or an errno. @line ends with a newline. Removing allocates nothing. */
int change_write(struct change *change, bool is_kernel, const char *line);
int change_define(struct change *change, const struct event *event, const struct site *site);
int change_remove(struct change *change, bool is_kernel, const char *group, const char *name);
bool change_is_interrupted(const struct change *change);
/* The same for use in a loop: it looks on every 16th call. */
bool change_should_stop(struct change *change);
