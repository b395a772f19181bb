/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The running kernel's probe events.
 *
 * libtracefs finds and mounts tracefs, and runs instances. Definitions are written here, since its
 * dynamic event calls have no semaphores, list uprobes twice, and reread the list for each event.
 */
#pragma once

#include "base/context.h"
#include "base/file.h"
#include "engine/tracefs/abilities.h"
#include "model/event.h"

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
/* The same, by a whole path or a descriptor. They allocate nothing. */
int put_at_path(const char *path, const char *text);
int put_whole(int fd, const char *text);
/* Adds a hint if @error is for want of privileges. */
err_t explain_denial(struct arena *arena, const struct tracefs *tracefs, err_t error);

/* Only the first two are ever added. The others are other tools', and can be listed and deleted. */
enum probe_kind {
	UPROBE,
	KPROBE,
	FPROBE, /* on a function's entry or exit, by way of ftrace */
	TPROBE, /* on a tracepoint */
	PROBE_KINDS,
};

const char *probe_kind_name(enum probe_kind kind);
/* The file that takes the definitions of that kind. */
const char *events_file_path(struct arena *arena, const struct tracefs *tracefs,
			     enum probe_kind kind);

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
