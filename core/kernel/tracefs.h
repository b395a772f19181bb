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

/* Only the first two are ever added. The others are other tools', and can be listed and deleted. */
enum probe_kind {
	UPROBE,
	KPROBE,
	FPROBE, /* on a function's entry or exit, by way of ftrace */
	TPROBE, /* on a tracepoint */
	PROBE_KINDS,
};

const char *probe_kind_name(enum probe_kind kind);

static inline enum probe_kind kind_of_event(const struct event *event)
{
	return event->is_kernel ? KPROBE : UPROBE;
}

/* One line of uprobe_events, kprobe_events or dynamic_events. */
struct listed_site {
	const char *line;
	const char *group, *name;
	const char *place; /* a path, [MODULE:]SYMBOL[+OFFSET], or a tracepoint */
	const char *arguments;
	struct file_offset offset, semaphore;
	unsigned int maxactive;
	enum probe_kind kind;
	bool is_return;
};

struct listed_sites VEC(struct listed_site);

/* False for a line that is no probe, such as a synthetic event. */
bool parse_listed_site(struct arena *arena, const char *line, struct listed_site *site);
err_t tracefs_list(struct arena *arena, const struct tracefs *tracefs, struct listed_sites *sites);

/* A change to the definitions: under the lock, with the signals that end a process held back. */
struct change {
	const struct tracefs *tracefs;
	struct arena *arena;
	int lock, files[PROBE_KINDS];
	sigset_t held, before;
	bool holds_signals;
	unsigned int steps;
	struct listed_sites listed; /* when the lock was taken */
};

err_t change_begin(struct arena *arena, const struct tracefs *tracefs, struct change *change);
void change_end(struct change *change);
#define NO_CHANGE ((struct change){ .lock = -1, .files = { [0 ... PROBE_KINDS - 1] = -1 } })
#define SCOPED_CHANGE(name) struct change name CLEANUP(change_end) = NO_CHANGE

/* These return 0 or an errno. @line ends with a newline. Removing allocates nothing. */
int change_write(struct change *change, enum probe_kind kind, const char *line);
int change_define(struct change *change, const struct event *event, const struct site *site);
int change_remove(struct change *change, enum probe_kind kind, const char *group, const char *name);
bool change_is_interrupted(const struct change *change);
/* The same for use in a loop: it looks on every 16th call. */
bool change_should_stop(struct change *change);
