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
	struct record_layout layout = { .type = hit_type_of(decoder->arena, names, lowered,
							    lowered->model) };

	for (size_t i = 0; format && i < event->fields.count; i++) {
		const struct tep_format_field *slot =
			tep_find_field(format, packed->shared->fields.at[packed->slots[i]].name);

		if (slot)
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
			   .type.name = text_format(decoder->arena, "%s:%s", group, name),
			   .type.subject = name);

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

/* What a condition can know of the values that a formula puts together. */
static struct value value_of_formula(const struct record_layout *layout,
				     const struct formula_value *value)
{
	const struct shape *shape = value->shape;

	if (!shape)
		return (struct value){ .name = value->name,
				       .storage = layout->fields.at[value->field].storage,
				       .display = layout->fields.at[value->field].display };
	if (shape->kind == SHAPE_TEXT || shape->kind == SHAPE_C_STRING ||
	    shape->kind == SHAPE_CHARACTERS)
		return (struct value){ .name = value->name, .display.kind = SHOW_STRING };
	return (struct value){ .name = value->name,
			       .storage.size = 8,
			       .display = shape->display,
			       .shape = shape->kind == SHAPE_SCALAR ? NULL : shape };
}

struct values values_of_layout(struct arena *arena, const struct record_layout *layout)
{
	struct values values = {};

	if (layout->event)
		vec_each(value, &layout->event->formulas.at[0].values)
			vec_push(arena, &values, value_of_formula(layout, value));
	else
		for (size_t i = 0; i < layout->fields.count; i++)
			vec_push(arena, &values,
				 value_of_formula(
					 layout, &(struct formula_value){ layout->fields.at[i].name,
									  NULL, i }));
	return values;
}

static uint64_t number_in(const struct tep_format_field *format, struct bytes record)
{
	return raw_number_of(format, record, HOST_IS_BIG_ENDIAN);
}

static void fill_in_comm(struct hit *hit)
{
	const struct values *uses = &hit->type->uses;
	const char *comm = hit->task->comm;

	for (size_t i = 0; i < MINIMUM(uses->count, hit->values.count); i++)
		if (uses->at[i].expr && uses->at[i].expr->kind == EXPR_COMM)
			hit->values.at[i] =
				(struct datum){ .kind = DATUM_TEXT,
						.name = uses->at[i].name,
						.text = { (const uint8_t *)comm, strlen(comm) } };
}

void decode_by_layout(struct record_decoder *decoder, const struct record_layout *layout,
		      const struct record *record, const struct task *task, struct hit *hit)
{
	struct bytes bytes = { record->data, record->size };
	struct raw_value *values;

	decoder->last_hit = decoder->last_hit ?: arena_child(decoder->arena);
	arena_reset(decoder->last_hit);
	values = arena_alloc(decoder->last_hit, layout->fields.count + 1, sizeof(*values));
	vec_each(format, &layout->formats)
		values[format - layout->formats.at] =
			raw_value_of(*format, bytes, decoder->big_endian);
	*hit = (struct hit){
		.type = &layout->type,
		.task = task,
		.flow = task->tid ? 0 : SDTPROBE_IDLE_FLOW(record->cpu),
		.arena = decoder->last_hit,
		.recorded = { .fields = &layout->fields,
			      .values = values,
			      .pid = task->pid,
			      .tid = task->tid,
			      .site_address =
				      raw_number_of(layout->site, bytes, decoder->big_endian),
			      .is_kernel = layout->event && layout->event->is_kernel },
		.formula = layout->event ? formula_for(layout->event, values) : NULL,
	};
	hit_assemble(hit);
	if (layout->takes_comm_from_task)
		fill_in_comm(hit);
}

bool decode_record(struct record_decoder *decoder, const struct record *record, struct tasks *tasks,
		   struct hit *hit)
{
	struct bytes bytes = { record->data, record->size };
	struct reader id = reader_of(bytes, HOST_IS_BIG_ENDIAN);
	const struct kernel_event *event = map_get_number(&decoder->by_id, read_number(&id, 2));
	struct record_layout *layout = event ? event->layout : NULL;

	if (event && event->selector) {
		uint64_t selected = number_in(event->selector, bytes);

		if (selected < decoder->own_layouts.count)
			layout = &decoder->own_layouts.at[selected];
	}
	if (layout)
		decode_by_layout(decoder, layout, record,
				 tasks_find(tasks, (pid_t)number_in(event->tid, bytes)), hit);
	return layout;
}
