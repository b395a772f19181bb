// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Builds lines of text. Names come from untrusted files, so they are escaped here on their
 * way out. app.h describes the calls.
 */
#include "cli/app.h"

static void add_formatted(struct app *app, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

static void add_formatted(struct app *app, const char *format, va_list arguments)
{
	SCRATCH(scratch, app->arena);
	TEXT(raw, scratch);

	text_vaddf(&raw, format, arguments);
	text_add_printable(&app->line, text_string(&raw));
}

void put(struct app *app, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_formatted(app, format, arguments);
	va_end(arguments);
}

void write_unless_stalled(FILE *stream, const struct text *text)
{
	progress_hide();
	if (!stop_signal || !ferror(stream))
		fwrite(text->at, 1, text->count, stream);
}

void end_line(struct app *app, FILE *stream)
{
	text_add_char(&app->line, '\n');
	write_unless_stalled(stream, &app->line);
	app->line.count = 0;
}

void tell(struct app *app, const char *format, ...)
{
	va_list arguments;

	if (app->options.quiet)
		return;
	va_start(arguments, format);
	add_formatted(app, format, arguments);
	va_end(arguments);
	end_line(app, stderr);
}
