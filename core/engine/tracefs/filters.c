// SPDX-License-Identifier: LGPL-2.1-or-later
/* A filter compares a field with a constant, or tests its bits, and joins such tests. No more. */
#include "engine/tracefs/filters.h"

#include <inttypes.h>

struct translator {
	struct arena *arena;
	const struct probe_spec *spec;
	const struct event *event;
	struct strings more_values;
};

/* The term as a value of perf probe's grammar, or NULL. */
static const char *path_of(struct arena *arena, const struct term *term)
{
	const char *holder = is_step(term) ? path_of(arena, term->operand) : NULL;

	if (term->kind == TERM_VARIABLE || term->kind == TERM_ARGUMENT || term->kind == TERM_RETVAL)
		return term->name;
	if (!holder || term->second)
		return NULL;
	if (term->kind == TERM_INDEX)
		return text_format(arena, "%s[%" PRId64 "]", holder, term->number);
	return text_format(arena, "%s%s%s", holder, term->kind == TERM_ARROW ? "->" : ".",
			   term->name);
}

static const struct field *field_called(const struct event *event, const char *name)
{
	return vec_find(field, &event->fields, equal(field->name, name));
}

/* Where each request has made just one field, their positions agree. */
static const struct field *recorded_field(const struct translator *translator, const char *path,
					  bool is_string)
{
	const struct probe_spec *spec = translator->spec;
	const struct event *event = translator->event;

	if (!spec->requests.count && *path == '$')
		return is_string ? NULL : field_called(event, path + 1);
	if (event->formulas.count || event->fields.count != spec->requests.count)
		return NULL;
	for (size_t i = 0; i < spec->requests.count; i++)
		if ((equal(spec->requests.at[i].text, path) ||
		     equal(spec->requests.at[i].name, path)) &&
		    is_string_storage(&event->fields.at[i].storage) == is_string)
			return &event->fields.at[i];
	return NULL;
}

static const char *field_for(struct translator *translator, const struct term *term, bool is_string)
{
	const char *path = path_of(translator->arena, term), *name, *value;
	const struct field *field = path ? recorded_field(translator, path, is_string) : NULL;

	if (term->kind == TERM_COMM || term->kind == TERM_TID)
		return term->kind == TERM_COMM ? "COMM" : "common_pid";
	if (!path || field)
		return field ? field->name : NULL;
	while (term->kind == TERM_INDEX)
		term = term->operand;
	name = term->name + (*term->name == '$');
	while (field_called(translator->event, name))
		name = text_format(translator->arena, "%s_", name);
	value = text_format(translator->arena, "%s=%s%s", name, path, is_string ? ":string" : "");
	if (!strings_contain(&translator->more_values, value))
		vec_push(translator->arena, &translator->more_values, value);
	return name;
}

/* Quotes would end the filter's string or the shell's, and the kernel knows no escapes. */
static const char *constant_of(struct arena *arena, const struct term *term)
{
	const struct term *number = term->kind == TERM_MINUS ? term->operand : term;

	if (term->kind == TERM_TEXT) {
		for (int64_t i = 0; i < term->number; i++)
			if ((unsigned char)term->name[i] < ' ' || strchr("\"'\\", term->name[i]))
				return NULL;
		return text_format(arena, "\"%s\"", term->name);
	}
	if (number->kind != TERM_LITERAL || number->literal.float_bits)
		return NULL;
	return text_format(arena, "%s%" PRIu64, number == term ? "" : "-",
			   (uint64_t)number->number);
}

static const char *translate_test(struct translator *translator, const struct term *term)
{
	static const char *const signs[] = { "==", "!=", "<", ">", "<=", ">=" };
	struct arena *arena = translator->arena;
	bool is_comparison = term->kind == TERM_ARITHMETIC && term->op >= ARITHMETIC_EQUAL;
	bool is_reversed = is_comparison && constant_of(arena, term->operand);
	const struct term *right = is_reversed ? term->operand : term->second;
	const char *constant = constant_of(arena, right), *field;

	if (!constant || (!is_comparison && term->kind != TERM_MATCH && term->op != ARITHMETIC_AND))
		return NULL;
	field = field_for(translator, is_reversed ? term->second : term->operand,
			  right->kind == TERM_TEXT);
	return field ? text_format(arena, "%s %s %s", field,
				   is_reversed
					   ? signs[mirrored_comparison(term->op) - ARITHMETIC_EQUAL]
					   : term->name,
				   constant)
		     : NULL;
}

static const char *translate(struct translator *translator, const struct term *term, bool is_inner)
{
	const char *first, *second;

	switch (term->kind) {
	case TERM_AND:
	case TERM_OR:
		first = translate(translator, term->operand, true);
		second = translate(translator, term->second, true);
		return first && second ? text_format(translator->arena,
						     is_inner ? "(%s %s %s)" : "%s %s %s", first,
						     term->name, second)
				       : NULL;
	case TERM_NOT:
		first = translate(translator, term->operand, false);
		return first ? text_format(translator->arena, "!(%s)", first) : NULL;
	case TERM_ARITHMETIC:
	case TERM_MATCH:
		return translate_test(translator, term);
	default:
		first = field_for(translator, term, false);
		return first ? text_format(translator->arena, "%s != 0", first) : NULL;
	}
}

bool kernel_filter_for(struct arena *arena, const struct probe_spec *spec,
		       const struct event *event, struct kernel_filter *filter)
{
	struct translator translator = { .arena = arena, .spec = spec, .event = event };

	filter->text = translate(&translator, spec->condition->term, false);
	filter->more_values = strings_join(arena, &translator.more_values, " ", SIZE_MAX);
	return filter->text;
}
