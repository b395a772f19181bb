/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Access to tracefs: finding it, writing to its files, and listing the probes that are defined.
 *
 * libtracefs finds and mounts tracefs, and runs instances. Definitions are written and read by our
 * own code, since its dynamic event calls have no semaphores, list uprobes twice, and reread the
 * list for each event.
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

/* Finds tracefs, mounting it if need be and if @may_mount, and learns the kernel's abilities. */
err_t tracefs_connect(const struct context *context, bool may_mount, struct tracefs *tracefs);
/* The full path of the file @name in tracefs. */
const char *tracefs_path(struct arena *arena, const struct tracefs *tracefs, const char *name);
/*
 * Appends @text to the file @name in a single write, since the kernel would act on half a line.
 * Returns 0 or an errno.
 */
int tracefs_put(struct arena *arena, const struct tracefs *tracefs, const char *name,
		const char *text);
/* The same, by a whole path or a descriptor. They allocate nothing. */
int put_at_path(const char *path, const char *text);
int put_whole(int fd, const char *text);
/* Adds a hint if @error is for want of privileges. */
err_t explain_denial(struct arena *arena, const struct tracefs *tracefs, err_t error);

/* We add only the first two kinds. Other tools add the rest, which we can list and delete. */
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
	const char *line; /* the whole of it */
	const char *group, *name;
	const char *place; /* a path, [MODULE:]SYMBOL[+OFFSET], or a tracepoint */
	const char *arguments;
	struct file_offset offset, semaphore; /* of a uprobe; a semaphore of 0 is none */
	unsigned int maxactive;
	enum probe_kind kind;
	bool is_return;
};

struct listed_sites VEC(struct listed_site);

/* False for a line that is no probe, such as a synthetic event. */
bool parse_listed_site(struct arena *arena, const char *line, struct listed_site *site);
/* Every site of every probe event that is defined, whoever added it. */
err_t tracefs_list(struct arena *arena, const struct tracefs *tracefs, struct listed_sites *sites);
