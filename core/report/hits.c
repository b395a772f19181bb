// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/hits.h"

#include "report/typed_values.h"

struct hit_printer hit_printer_for(const struct context *context, struct kernel *kernel,
				   bool is_json)
{
	return (struct hit_printer){
		.symboliser = { .context = context, .kernel = kernel },
		.is_json = is_json,
		.texts.arena = context->arena,
		.parts = arena_child(context->arena),
	};
}

static void print_values(struct hit_printer *printer, const struct hit *hit)
{
	struct value_style style = { printer->is_json, symbolise, &printer->symboliser };
	size_t count = hit->values.count;
	const char *text;

	printer->symboliser.task = hit->task;
	printer->texts.count = 0;
	arena_reset(printer->parts);
	for (size_t i = 0; i < count; i++) {
		format_value(&printer->texts, &hit->values.at[i], &style);
		text_add_char(&printer->texts, '\0');
	}
	/* Only now does the text stay where it is. */
	vec_reserve(printer->texts.arena, &printer->values, count);
	vec_reserve(printer->texts.arena, &printer->value_pointers, count);
	text = printer->texts.at;
	for (size_t i = 0; i < count; text += strlen(text) + 1, i++) {
		printer->values.at[i] = public_value(printer->parts, &hit->values.at[i]);
		printer->values.at[i].text = text;
		printer->value_pointers.at[i] = &printer->values.at[i];
	}
}

struct sdtprobe_hit print_hit(struct hit_printer *printer, const struct hit *hit)
{
	print_values(printer, hit);
	return (struct sdtprobe_hit){ .size = sizeof(struct sdtprobe_hit),
				      .time_ns = hit->time_ns,
				      .comm = hit->task->comm,
				      .pid = hit->task->pid,
				      .tid = hit->task->tid,
				      .event = hit->type->name,
				      .value_count = hit->values.count,
				      .values = printer->value_pointers.at,
				      .edge = hit->type->edge,
				      .entry_event = hit->type->entry_name,
				      .flow = hit->flow,
				      .frame = hit->frame,
				      .is_undecided = hit->is_undecided };
}
