/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every layer may know of its session: the memory, the settings and where messages go. */
#pragma once

#include "base/arena.h"
#include "sdtprobe.h"

struct context {
	struct arena *arena;
	struct sdtprobe_opts opts;
	/*
	 * Set for a side lookup whose answer only improves a message. Slow steps, such as a
	 * download from debuginfod, are then left out.
	 */
	bool is_side_lookup;
};

/* Passes a message to the session's on_message callback, if it has one. */
void say(const struct context *context, enum sdtprobe_level level, const char *format, ...)
	PRINTF_LIKE(3);

/* See sdtprobe_opts.on_progress. Only the thread that called the library may use this. */
static inline void report_progress(const struct context *context, const char *work, size_t done,
				   size_t total)
{
	if (context->opts.on_progress)
		context->opts.on_progress(work, done, total, context->opts.message_data);
}

/*
 * Between these calls, this thread's messages are queued instead of delivered. The callback may
 * block, on a full pipe for example, and must not do that while the tracefs lock is held.
 * release_messages() delivers the queue and never bails out, so it can be part of a cleanup.
 */
void hold_messages(void);
void release_messages(void);

/* Where the symfs option puts @path, or NULL without one. */
const char *symfs_path(const struct context *context, const char *path);

/*
 * What a message should call one of the public header's options or calls. The library knows no
 * command line: the flags are the caller's, by way of sdtprobe_opts.rename_option.
 */
const char *option_name(const struct context *context, const char *name);
/* The same with its value: "--target-ns 7", or "sdtprobe_target_opts.namespace_pid = 7". */
const char *option_with(const struct context *context, const char *name, const char *value);
