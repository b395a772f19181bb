// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/context.h"

#include <sys/queue.h>

#include "base/error.h"
#include "base/text.h"

struct message {
	STAILQ_ENTRY(message) link;
	const struct context *context;
	enum sdtprobe_level level;
	char text[];
};

static __thread STAILQ_HEAD(, message) held;
static __thread bool is_holding;

static void deliver(const struct context *context, enum sdtprobe_level level, const char *text)
{
	context->opts.on_message(level, text, context->opts.message_data);
}

static void enqueue(const struct context *context, enum sdtprobe_level level, const char *text)
{
	size_t size = strlen(text) + 1;
	struct message *message = malloc(sizeof(*message) + size);

	if (!message)
		out_of_memory();
	message->context = context;
	message->level = level;
	memcpy(message->text, text, size);
	STAILQ_INSERT_TAIL(&held, message, link);
}

void say(const struct context *context, enum sdtprobe_level level, const char *format, ...)
{
	SCRATCH(scratch, context->arena);
	TEXT(text, scratch);
	va_list arguments;

	if (!context->opts.on_message)
		return;
	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	(is_holding ? enqueue : deliver)(context, level, text_string(&text));
}

void hold_messages(void)
{
	STAILQ_INIT(&held);
	is_holding = true;
}

static void deliver_held(struct message *message)
{
	best_effort(deliver(message->context, message->level, message->text));
	free(message);
}

void release_messages(void)
{
	struct message *next = is_holding ? STAILQ_FIRST(&held) : NULL;

	is_holding = false;
	while (next) {
		struct message *message = next;

		next = STAILQ_NEXT(message, link);
		deliver_held(message);
	}
}

const char *symfs_path(const struct context *context, const char *path)
{
	const struct sdtprobe_opts *opts = &context->opts;

	if (!opts->symfs)
		return NULL;
	return text_format(context->arena, "%s/%s", opts->symfs,
			   opts->symfs_is_flat ? base_name(path) : path + (*path == '/'));
}

const char *option_name(const struct context *context, const char *name)
{
	const struct sdtprobe_opts *opts = &context->opts;

	return (opts->rename_option ? opts->rename_option(name, opts->message_data) : NULL) ?: name;
}

const char *option_with(const struct context *context, const char *name, const char *value)
{
	const char *word = option_name(context, name);

	return text_format(context->arena, word == name ? "%s = %s" : "%s %s", word, value);
}
