// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The values become a formula over the event's fields, in place of the one in its note. From there
 * on a record is decoded just as those of a trace's own events are.
 */
#include "engine/tracefs/asked_fields.h"

#include "model/names.h"

bool is_return_format(struct tep_event *format)
{
	return strstr(format->name, RETURN_SUFFIX) || after_prefix(format->name, "sys_exit") ||
	       tep_find_field(format, "__probe_func");
}

struct event_fields fields_to_ask(struct arena *arena, const struct record_layout *own,
				  struct tep_event *format, const struct event *noted)
{
	struct event_fields fields = { values_of_layout(arena, own), NULL, NO_FIELD };
	struct probe_spec probe;

	if (noted && noted->probe && !failed(parse_probe(arena, noted->probe, &probe)))
		fields.probe = arena_copy(arena, &probe, sizeof(probe));
	if (is_return_format(format))
		find_result_field(&fields);
	return fields;
}

struct substitution {
	struct arena *arena;
	const struct formula *own;
};

static const struct expr *over_record(const struct expr *node, void *data)
{
	const struct substitution *state = data;
	const struct formula_value *value;

	if (node->kind != EXPR_VALUE)
		return node;
	value = &state->own->values.at[node->index];
	if (!value->shape)
		return expr_node(state->arena, .kind = EXPR_RECORDED,
				 .number = (int64_t)value->field);
	return value->shape->kind == SHAPE_SCALAR ? value->shape->expr
						  : expr_unavailable(state->arena, "");
}

static struct formula formula_of_site(struct arena *arena, const struct site *site,
				      const struct formula *own)
{
	static const struct shape filled_in_later = { .kind = SHAPE_OMITTED };
	struct formula formula = { .memory = own->memory };

	vec_each(value, &site->values) {
		struct formula_value made = { .shape = &filled_in_later };
		struct value rewritten = *value;

		if (value->shape) {
			value_rewrite(arena, &rewritten, over_record,
				      &(struct substitution){ arena, own });
			made.shape = rewritten.shape;
		} else if (value->expr->kind == EXPR_VALUE) {
			// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is bound to one
			made = own->values.at[value->expr->index];
		}
		made.name = value->name;
		vec_push(arena, &formula.values, made);
	}
	return formula;
}

struct record_layout layout_as_asked(struct arena *arena, const struct record_layout *own,
				     struct tep_event *format, const struct event *noted,
				     const struct site *site)
{
	struct event *shown = arena_make(arena, struct event, .fields = own->fields,
					 .is_kernel = noted && noted->is_kernel);
	struct record_layout layout = *own;
	struct formula plain = {};

	for (size_t i = 0; i < own->fields.count; i++)
		vec_push(arena, &plain.values, (struct formula_value){ NULL, NULL, i });
	if (own->event)
		vec_each(formula, &own->event->formulas)
			vec_push(arena, &shown->formulas, formula_of_site(arena, site, formula));
	else
		vec_push(arena, &shown->formulas, formula_of_site(arena, site, &plain));
	layout.event = layout.type.event = shown;
	layout.site =
		tep_find_field(format, "__probe_ip") ?: tep_find_field(format, "__probe_func");
	layout.takes_comm_from_task = true;
	hit_type_take_site(&layout.type, site);
	return layout;
}
