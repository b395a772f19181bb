// SPDX-License-Identifier: LGPL-2.1-or-later
/* Hits, calls and trees as lines for people. */
#include "report/print/text.h"

#include "base/escape.h"
#include "report/frames.h"
#include "report/units.h"

#define TREE_INDENT 2
#define FRAME_INDENT 4
/* A longer line does not push the times of its whole tree to the right. */
#define WIDEST_CALL 72
#define DURATION_WIDTH 7

void set_colour(struct sdtprobe_printer *printer, enum colour colour)
{
	static const char *const codes[] = { "\033[0m", "\033[2m", "\033[1m", "\033[31m",
					     "\033[33m" };

	if (printer->opts.colour)
		text_add(&printer->text, codes[colour]);
}

void add_coloured(struct sdtprobe_printer *printer, enum colour colour, const char *text)
{
	if (colour && *text)
		set_colour(printer, colour);
	text_add(&printer->text, text);
	if (colour && *text)
		set_colour(printer, PLAIN);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

void add_blanks(struct text *text, size_t count)
{
	text_addf(text, "%*s", (int)count, "");
}

static void add_frame(struct sdtprobe_printer *printer, const struct sdtprobe_frame *frame)
{
	struct text *text = &printer->text;
	TEXT(where, printer->scratch);

	text_add_frame(text, frame);
	if (frame->is_inlined)
		text_add(&where, " (inlined)");
	if (frame->source && frame->line) {
		text_add(&where, "  ");
		text_add_printable(&where, base_name(frame->source));
		text_addf(&where, ":%u", frame->line);
	} else if (frame->is_kernel || (frame->file && frame->function)) {
		text_add(&where, "  [");
		text_add_printable(&where, frame->file ? base_name(frame->file) : "kernel");
		text_add_char(&where, ']');
	}
	add_coloured(printer, FAINT, text_string(&where));
	text_add_char(text, '\n');
}

void add_backtraces(struct sdtprobe_printer *printer, struct value_list values, size_t indent)
{
	vec_each(value, &values) {
		for (size_t i = 0; i < (*value)->frame_count; i++) {
			add_blanks(&printer->text, indent);
			add_frame(printer, (*value)->frames[i]);
		}
		if (!is_backtrace_value(*value) || !((*value)->flaws & SDTPROBE_CUT))
			continue;
		add_blanks(&printer->text, indent);
		add_coloured(printer, YELLOW, "... (the stack is cut here)");
		text_add_char(&printer->text, '\n');
	}
}

void add_named_values(struct text *text, struct value_list values, const char *before,
		      const char *between)
{
	vec_each(value, &values) {
		if (is_backtrace_value(*value))
			continue;
		text_add(text, before);
		text_add_printable(text, (*value)->name);
		text_add_char(text, '=');
		text_add(text, (*value)->text);
		before = between;
	}
}

/* Returns its width. */
static size_t add_task_and_time(struct sdtprobe_printer *printer, const char *comm, pid_t tid,
				uint64_t time_ns)
{
	struct text *text = &printer->text;
	size_t start, width;

	set_colour(printer, FAINT);
	start = text->count;
	text_add_printable(text, comm);
	text_add_char(text, '-');
	text_add_decimal(text, tid);
	text_add(text, "  ");
	text_add_seconds(text, time_ns - MINIMUM(printer->opts.start_ns, time_ns));
	text_add(text, "  ");
	width = text_width(text_string(text) + start);
	set_colour(printer, PLAIN);
	return width;
}

static void print_hit(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit)
{
	struct value_list values = { hit->values, hit->value_count };
	struct text *text = &printer->text;

	add_task_and_time(printer, hit->comm, hit->tid, hit->time_ns);
	text_add_printable(text, strchr(hit->event, ':') + 1);
	text_add_char(text, ':');
	add_named_values(text, values, " ", " ");
	add_coloured(printer, YELLOW, hit->is_undecided ? " (condition undecided)" : "");
	text_add_char(text, '\n');
	add_backtraces(printer, values, FRAME_INDENT);
}

/* A line of a call or a tree, in the parts that have different colours. */
struct call_line {
	const struct sdtprobe_call *call;
	const char *name, *values, *result;
	size_t indent, width;
};

struct call_lines VEC(struct call_line);

static void list_lines(struct arena *arena, const struct sdtprobe_call *call, size_t indent,
		       struct call_lines *lines)
{
	struct call_line line = { .call = call, .indent = indent };
	TEXT(name, arena);
	TEXT(values, arena);

	text_add_printable(&name, call->name);
	text_add_char(&values, '(');
	add_named_values(&values, (struct value_list){ call->values, call->value_count }, "", ", ");
	text_add(&values, call->result ? ") = " : ")");
	line.name = text_string(&name);
	line.values = text_string(&values);
	line.result = call->result ? call->result->text : "";
	line.width =
		indent + text_width(line.name) + text_width(line.values) + text_width(line.result);
	vec_push(arena, lines, line);
	for (size_t i = 0; i < call->call_count; i++)
		list_lines(arena, call->calls[i], indent + TREE_INDENT, lines);
}

static void add_marks(struct sdtprobe_printer *printer, const struct sdtprobe_call *call)
{
	add_coloured(printer, YELLOW, call->is_undecided ? " (condition undecided)" : "");
	add_coloured(printer, RED, call->began_error ? "  <- the error began here" : "");
	if (call->took_longest)
		add_coloured(printer, YELLOW,
			     text_format(printer->scratch, "  <- the time went here: %s of its own",
					 format_duration(printer->scratch, call->self_ns)));
}

/* The time is at @column, or if that is 0, just after the result. */
static void add_call_line(struct sdtprobe_printer *printer, const struct call_line *line,
			  size_t column)
{
	const struct sdtprobe_call *call = line->call;
	const char *time = call->is_unfinished
				   ? "unfinished"
				   : format_duration(printer->scratch, call->duration_ns);
	size_t end = column + DURATION_WIDTH - MINIMUM(strlen(time), DURATION_WIDTH);

	add_coloured(printer, BOLD, line->name);
	text_add(&printer->text, line->values);
	add_coloured(printer, call->has_failed ? RED : PLAIN, line->result);
	add_blanks(&printer->text, 2 + (column ? end - MINIMUM(line->width, end) : 0));
	add_coloured(printer, call->is_unfinished ? YELLOW : PLAIN, time);
	add_marks(printer, call);
	text_add_char(&printer->text, '\n');
}

static void print_call(struct sdtprobe_printer *printer, const struct sdtprobe_call *root)
{
	size_t margin = add_task_and_time(printer, root->comm, root->tid, root->time_ns),
	       column = 0;
	struct text *text = &printer->text;
	struct call_lines lines = {};

	list_lines(printer->scratch, root, 0, &lines);
	vec_each(line, &lines)
		if (root->call_count && line->width <= WIDEST_CALL)
			column = MAXIMUM(column, line->width);
	vec_each(line, &lines) {
		const struct sdtprobe_call *call = line->call;

		add_blanks(text, call == root ? 0 : margin + line->indent);
		add_call_line(printer, line, column);
		add_backtraces(printer, (struct value_list){ call->values, call->value_count },
			       (root->calls ? margin + line->indent : 0) + FRAME_INDENT);
	}
	if (root->omitted_calls)
		text_addf(text, "%*s... and %ju more calls, for which the tree has no room\n",
			  (int)margin + TREE_INDENT, "", (uintmax_t)root->omitted_calls);
}

const struct format plain_format = { print_hit, print_call, print_plain_table, NULL };
