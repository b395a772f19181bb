// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/decoder.h"

#include "engine/tracefs/record_format.h"
#include "model/names.h"

/* It has one layout; or it is shared, and its selector field picks one of the trace's own. */
struct kernel_event {
	const struct tep_format_field *tid, *selector;
	struct record_layout *layout;
};

static void add_value(struct record_decoder *decoder, struct record_layout *layout,
		      const struct field *field, const struct tep_format_field *format)
{
	decoder->shows_functions |= shows_a_function(&field->display);
	vec_push(decoder->arena, &layout->fields, *field);
	vec_push(decoder->arena, &layout->formats, format);
}

/* Formulas count on every field, so they are of no use if the format lacks one. */
static void add_formulas_of(struct record_decoder *decoder, struct record_layout *layout,
			    const struct event *event, struct tep_event *format)
{
	if (!format || !event || !event->formulas.count ||
	    event->fields.count != layout->fields.count)
		return;
	layout->event = event;
	layout->site = tep_find_field(format, event->is_return ? "__probe_func" : "__probe_ip");
	vec_each(formula, &event->formulas)
		decoder->shows_functions |=
			!!vec_find(value, &formula->values,
				   value->shape && shape_shows_a_function(value->shape));
}

static void add_kernel_event(struct record_decoder *decoder, struct tep_event *format,
			     struct kernel_event event)
{
	event.tid = tep_find_common_field(format, "common_pid");
	*map_place_number(decoder->arena, &decoder->by_id, format->id) =
		arena_copy(decoder->arena, &event, sizeof(event));
}

/* @format is that of its shared event, or NULL if the kernel has refused all of that. */
static struct record_layout layout_of_packed(struct record_decoder *decoder,
					     const struct packed_event *packed,
					     const struct timed_names *names,
					     struct tep_event *format)
{
	const struct lowered_event *lowered = packed->original;
	const struct event *event = lowered->event;
	struct record_layout layout = { .type = hit_type_of(decoder->arena, names, lowered),
					.lowered = lowered };

	for (size_t i = 0; format && i < event->fields.count; i++) {
		enum value_role role = lowered->traits ? lowered->traits[i].role : ROLE_SHOWN;
		const struct tep_format_field *slot =
			tep_find_field(format, packed->shared->fields.at[packed->slots[i]].name);

		if (role == ROLE_FRAME)
			layout.frame = slot;
		else if (role == ROLE_FLOW)
			layout.flow = slot;
		else if (slot)
			add_value(decoder, &layout, &event->fields.at[i], slot);
	}
	add_formulas_of(decoder, &layout, event, format);
	return layout;
}

err_t decoder_add_shared(struct record_decoder *decoder, struct recorder *recorder,
			 const struct sharing *sharing, const struct timed_names *names)
{
	struct map formats = {};

	vec_each(lowered, &sharing->shared) {
		const struct event *shared = lowered->event;
		struct tep_event *format;

		if (!shared->sites.count)
			continue;
		TRY(recorder_format(recorder, shared->group, shared->name, &format));
		add_kernel_event(
			decoder, format,
			(struct kernel_event){
				.selector = tep_find_field(format, shared->fields.at[0].name) });
		*map_place(decoder->arena, &formats, shared->name) = format;
	}
	vec_each(packed, &sharing->packed)
		vec_push(decoder->arena, &decoder->own_layouts,
			 layout_of_packed(decoder, packed, names,
					  map_get(&formats, packed->shared->name)));
	return NULL;
}

struct record_layout *decoder_add_existing(struct record_decoder *decoder, const char *group,
					   const char *name, struct tep_event *format,
					   const struct event *noted)
{
	struct record_layout *layout =
		arena_make(decoder->arena, struct record_layout,
			   .type.name = text_format(decoder->arena, "%s:%s", group, name));

	for (const struct tep_format_field *each = format->format.fields; each; each = each->next) {
		const struct field *known =
			noted ? vec_find(field, &noted->fields, field_fits_format(field, each))
			      : NULL;
		struct field field = known ? *known : field_of_format(each);

		if (!is_reserved_field(each->name))
			add_value(decoder, layout, &field, each);
	}
	add_formulas_of(decoder, layout, noted, format);
	add_kernel_event(decoder, format, (struct kernel_event){ .layout = layout });
	return layout;
}

static uint64_t number_in(const struct tep_format_field *format, struct bytes record)
{
	return raw_number_of(format, record, HOST_IS_BIG_ENDIAN);
}

static struct data values_in(struct record_decoder *decoder, const struct record_layout *layout,
			     struct bytes record, const struct task *task)
{
	struct recorded recorded = { .fields = &layout->fields,
				     .pid = task->pid,
				     .tid = task->tid,
				     .site_address = number_in(layout->site, record),
				     .is_kernel = layout->event && layout->event->is_kernel };
	struct raw_value *values;

	decoder->last_hit = decoder->last_hit ?: arena_child(decoder->arena);
	arena_reset(decoder->last_hit);
	recorded.values = values =
		arena_alloc(decoder->last_hit, layout->fields.count, sizeof(*values));
	vec_each(format, &layout->formats)
		*values++ = raw_value_of(*format, record, HOST_IS_BIG_ENDIAN);
	return assemble_values(decoder->last_hit, &recorded,
			       layout->event ? formula_for(layout->event, recorded.values) : NULL);
}

bool decode_record(struct record_decoder *decoder, const struct record *record, struct tasks *tasks,
		   struct hit *hit)
{
	struct bytes bytes = { record->data, record->size };
	struct reader id = reader_of(bytes, HOST_IS_BIG_ENDIAN);
	const struct kernel_event *event = map_get_number(&decoder->by_id, read_number(&id, 2));
	struct record_layout *layout = event ? event->layout : NULL;
	const struct task *task;

	if (event && event->selector) {
		uint64_t selected = number_in(event->selector, bytes);

		if (selected < decoder->own_layouts.count)
			layout = &decoder->own_layouts.at[selected];
	}
	if (!layout)
		return false;
	task = tasks_find(tasks, (pid_t)number_in(event->tid, bytes));
	*hit = (struct hit){ .type = &layout->type,
			     .task = task,
			     .values = values_in(decoder, layout, bytes, task),
			     .flow = task->tid ? number_in(layout->flow, bytes)
					       : SDTPROBE_IDLE_FLOW(record->cpu),
			     .frame = number_in(layout->frame, bytes) };
	/* A return has popped something, and must give the stack pointer that its entry had. */
	if (hit->frame)
		hit->frame -= layout->lowered->popped;
	return true;
}
