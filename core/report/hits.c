// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/hits.h"

#include "report/frames.h"
#include "report/typed_values.h"

void hit_printer_init(struct hit_printer *printer, const struct context *context,
		      struct kernel *kernel, bool is_json)
{
	*printer = (struct hit_printer){ .symboliser = { .context = context, .kernel = kernel },
					 .unwinder.symboliser = &printer->symboliser,
					 .style = { is_json, symbolise, &printer->symboliser },
					 .last_hit = arena_child(context->arena) };
}

void hit_printer_next(struct hit_printer *printer, const struct hit *hit)
{
	printer->symboliser.task = hit->task;
	arena_reset(printer->last_hit);
}

struct shown_values show_values(struct hit_printer *printer, const struct hit *hit,
				enum value_role role)
{
	const struct values *uses = &hit->type->uses;
	struct arena *arena = printer->last_hit;
	struct shown_values values = {};

	for (size_t i = 0; i < hit->values.count; i++) {
		const struct datum *datum = &hit->values.at[i];
		struct shown_value shown = { .position =
						     i < uses->count ? uses->at[i].position : 0 };
		TEXT(text, arena);

		if (role_of_value(hit, i) != role)
			continue;
		shown.value = public_value(arena, datum);
		if (datum->kind == DATUM_BACKTRACE) {
			shown.backtrace = unwind(arena, &printer->unwinder, hit->stack);
		} else {
			format_value(&text, datum, &printer->style);
			shown.value.text = text_string(&text);
		}
		vec_reserve(arena, &values, hit->values.count);
		vec_push(arena, &values, shown);
	}
	return values;
}

void keep_values(struct arena *arena, struct shown_values *kept, const struct shown_values *values)
{
	vec_each(each, values) {
		struct shown_value copy = { copy_value(arena, &each->value),
					    each->position,
					    { .is_cut = each->backtrace.is_cut } };
		size_t at = vec_partition(other, kept, other->position <= each->position);

		vec_each(place, &each->backtrace.places)
			vec_push(arena, &copy.backtrace.places, *place);
		vec_push(arena, kept, copy);
		memmove(kept->at + at + 1, kept->at + at, (kept->count - 1 - at) * sizeof(copy));
		kept->at[at] = copy;
	}
}

const struct sdtprobe_value *const *publish(struct arena *arena, struct hit_printer *printer,
					    const struct shown_values *values)
{
	struct VEC(const struct sdtprobe_value *) pointers = {};

	vec_reserve(arena, &pointers, values->count);
	vec_each(each, values) {
		struct sdtprobe_value *value = &each->value;

		if (value->kind == SDTPROBE_VALUE_BACKTRACE) {
			value = arena_copy(arena, value, sizeof(*value));
			name_backtrace(arena, &printer->symboliser, &each->backtrace,
				       printer->style.is_json, value);
		}
		vec_push(arena, &pointers, value);
	}
	return pointers.at;
}

struct sdtprobe_hit print_hit(struct hit_printer *printer, const struct hit *hit)
{
	struct shown_values values = show_values(printer, hit, ROLE_SHOWN);

	return (struct sdtprobe_hit){ .size = sizeof(struct sdtprobe_hit),
				      .time_ns = hit->time_ns,
				      .comm = hit->task->comm,
				      .pid = hit->task->pid,
				      .tid = hit->task->tid,
				      .event = hit->type->name,
				      .value_count = values.count,
				      .values = publish(printer->last_hit, printer, &values),
				      .edge = hit->type->edge,
				      .entry_event = hit->type->entry_name,
				      .flow = hit->flow,
				      .frame = hit->frame,
				      .entry_address = hit->entry_address,
				      .is_undecided = hit->is_undecided };
}
