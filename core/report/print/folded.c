// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Folded stacks, which flamegraph.pl, speedscope and their like read. A line is the frames from the
 * outermost in, joined by semicolons, and then a blank and a weight:
 *
 *	bytes=8;_start;main;small;take 40
 *
 * The other values come first, as frames, so that they divide the picture. Without a backtrace the
 * place stands for it. Frames have no offsets, so several rows of a table may make one line.
 */
#include "base/escape.h"
#include "report/print/printer.h"

/* @name is escaped already, but for the one sign that would make it two frames. */
static void add_frame(struct text *stack, const char *name)
{
	text_separate(stack, ";");
	for (; *name; name++)
		text_add_bytes(stack, *name == ';' ? "\\x3b" : name, *name == ';' ? 4 : 1);
}

static void add_name(struct text *stack, const char *name)
{
	TEXT(escaped, stack->arena);

	text_add_printable(&escaped, name);
	add_frame(stack, text_string(&escaped));
}

static void add_backtrace(struct text *stack, const struct sdtprobe_value *value)
{
	if (value->flaws & SDTPROBE_CUT)
		add_frame(stack, "[cut]");
	for (size_t i = value->frame_count; i--;) {
		const struct sdtprobe_frame *frame = value->frames[i];

		add_name(stack, frame->function
					?: text_format(stack->arena, "[%s]",
						       frame->file	  ? base_name(frame->file)
						       : frame->is_kernel ? "kernel"
									  : "unknown"));
	}
}

static void add_stack(struct text *stack, const char *name, struct value_list values, bool has_keys)
{
	const struct sdtprobe_value *const *backtrace =
		vec_find(value, &values, is_backtrace_value(*value));

	if (!backtrace)
		add_name(stack, name);
	vec_each(value, &values)
		if (has_keys && !is_backtrace_value(*value))
			add_name(stack, text_format(stack->arena, "%s=%s", (*value)->name,
						    (*value)->text));
	if (backtrace)
		add_backtrace(stack, *backtrace);
}

static void add_line(struct sdtprobe_printer *printer, const char *stack, uint64_t weight)
{
	text_addf(&printer->text, "%s %ju\n", stack, (uintmax_t)weight);
}

static void print_hit(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit)
{
	TEXT(stack, printer->scratch);

	add_stack(&stack, strchr(hit->event, ':') + 1,
		  (struct value_list){ hit->values, hit->value_count }, false);
	add_line(printer, text_string(&stack), 1);
}

/* The weight is the time that a call has not spent in those beneath it. */
static void add_tree(struct sdtprobe_printer *printer, struct text *stack,
		     const struct sdtprobe_call *call)
{
	size_t length = stack->count;

	add_line(printer, text_string(stack), call->calls ? call->self_ns : call->duration_ns);
	for (size_t i = 0; call->calls && i < call->call_count; i++) {
		add_name(stack, call->calls[i]->name);
		add_tree(printer, stack, call->calls[i]);
		stack->count = length;
	}
}

static void print_call(struct sdtprobe_printer *printer, const struct sdtprobe_call *call)
{
	TEXT(stack, printer->scratch);

	add_stack(&stack, call->name, (struct value_list){ call->values, call->value_count },
		  false);
	if (!call->is_unfinished)
		add_tree(printer, &stack, call);
}

struct weighed_stack {
	const char *stack;
	uint64_t weight;
};

/* No reader can draw a weight below 0, so such a line is left out. */
static void print_table(struct sdtprobe_printer *printer, const struct sdtprobe_table *table)
{
	struct VEC(struct weighed_stack *) lines = {};
	struct arena *arena = printer->scratch;
	struct map by_stack = {};

	for (size_t i = 0; i < table->row_count; i++) {
		const struct sdtprobe_row *row = table->rows[i];
		struct weighed_stack **line;
		TEXT(stack, arena);

		add_stack(&stack, row->name, (struct value_list){ row->keys, row->key_count },
			  true);
		line = (struct weighed_stack **)map_place(arena, &by_stack, text_string(&stack));
		if (!*line)
			vec_push(arena, &lines,
				 *line = arena_make(arena, struct weighed_stack, stack.at, 0));
		(*line)->weight += table->sum || row->latency ? row->sum : row->hits;
	}
	vec_each(line, &lines)
		if (table->sum != SDTPROBE_SIGNED || (int64_t)(*line)->weight >= 0)
			add_line(printer, (*line)->stack, (*line)->weight);
}

const struct format folded_format = { print_hit, print_call, print_table, NULL };
