// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entry points for printing hits, calls and tables. */
#include "api/session.h"
#include "report/print/printer.h"

static const struct format *const formats[] = {
	[SDTPROBE_TEXT] = &plain_format,	[SDTPROBE_TABLE] = &plain_format,
	[SDTPROBE_JSON] = &json_format,		[SDTPROBE_FOLDED] = &folded_format,
	[SDTPROBE_PERFETTO] = &timeline_format,
};

static err_t new_printer(struct arena *arena, const struct sdtprobe_printer_opts *given,
			 struct sdtprobe_printer **printer)
{
	TAKE_OPTS(sdtprobe_printer_opts, opts, given);

	if (opts.format >= ARRAY_SIZE(formats))
		return fail(SDTPROBE_EUSAGE, "there is no such format");
	*printer = arena_make(arena, struct sdtprobe_printer, .opts = opts, .text.arena = arena,
			      .scratch = arena_child(arena));
	return NULL;
}

err_t sdtprobe_printer_new(struct sdtprobe *session, const struct sdtprobe_printer_opts *opts,
			   struct sdtprobe_printer **printer)
{
	return guarded(new_printer(session->context.arena, opts, printer));
}

/* Ends what was lent before. */
static const struct format *begin(struct sdtprobe_printer *printer)
{
	printer->text.count = 0;
	arena_reset(printer->scratch);
	return formats[printer->opts.format];
}

static err_t lend(struct sdtprobe_printer *printer, const char **text)
{
	*text = text_string(&printer->text);
	return NULL;
}

err_t sdtprobe_print_hit(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit,
			 const char **text)
{
	return guarded((begin(printer)->hit(printer, hit), lend(printer, text)));
}

err_t sdtprobe_print_call(struct sdtprobe_printer *printer, const struct sdtprobe_call *call,
			  const char **text)
{
	return guarded((begin(printer)->call(printer, call), lend(printer, text)));
}

static err_t print_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *given,
			 const char **text)
{
	const struct format *format = begin(printer);
	TAKE_OPTS(sdtprobe_table, table, given);

	if (!format->table)
		return fail(SDTPROBE_EUSAGE, "a table has no times to put on a timeline");
	format->table(printer, &table);
	return lend(printer, text);
}

err_t sdtprobe_print_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *table,
			   const char **text)
{
	return guarded(print_table(printer, table, text));
}

static err_t print_end(struct sdtprobe_printer *printer, const char **text)
{
	const struct format *format = begin(printer);

	if (format->end)
		format->end(printer);
	return lend(printer, text);
}

err_t sdtprobe_print_end(struct sdtprobe_printer *printer, const char **text)
{
	return guarded(print_end(printer, text));
}
