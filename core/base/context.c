// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/context.h"

#include "base/text.h"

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
	context->opts.on_message(level, text_string(&text), context->opts.message_data);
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
