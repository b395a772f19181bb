// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/value.h"

#include "base/escape.h"

static void add_datum(struct text *out, const struct datum *datum, const struct value_style *style);

/* @brackets is the opening one and the closing one. */
static void add_parts(struct text *out, const struct datum *datum, const char *brackets,
		      const struct value_style *style)
{
	text_add_char(out, brackets[0]);
	vec_each(part, &datum->parts) {
		if (part > datum->parts.at)
			text_add_char(out, ',');
		if (datum->kind == DATUM_RECORD) {
			add_word(out, part->name, style);
			text_add_char(out, style->is_json ? ':' : '=');
		}
		add_datum(out, part, style);
	}
	text_add_char(out, brackets[1]);
	if (datum->is_cut && !style->is_json)
		text_add(out, "...");
}

/* As Rust writes it: None, Some(5), Move(1,2), Rect{w=1,h=2}. JSON is as serde has it. */
static void add_variant(struct text *out, const struct datum *datum,
			const struct value_style *style)
{
	const struct datum *fields = datum->parts.at;
	bool is_tuple = fields->kind == DATUM_SEQUENCE;

	if ((is_tuple || fields->kind == DATUM_RECORD) && !fields->parts.count && !fields->is_cut)
		return add_word(out, datum->label, style);
	if (style->is_json) {
		text_add_char(out, '{');
		add_word(out, datum->label, style);
		text_add_char(out, ':');
		add_datum(out, is_tuple && fields->parts.count == 1 ? fields->parts.at : fields,
			  style);
		return text_add_char(out, '}');
	}
	add_word(out, datum->label, style);
	if (fields->kind == DATUM_RECORD)
		add_datum(out, fields, style);
	else
		add_parts(out, is_tuple ? fields : datum, "()", style);
}

static void add_interface(struct text *out, const struct datum *datum,
			  const struct value_style *style)
{
	text_add(out, style->is_json ? "{\"type\":" : "");
	add_word(out, datum->label, style);
	text_add(out, style->is_json ? ",\"value\":" : "(");
	add_datum(out, datum->parts.at, style);
	text_add(out, style->is_json ? "}" : ")");
}

static void add_datum(struct text *out, const struct datum *datum, const struct value_style *style)
{
	static const char *const absences[] = { [DATUM_FAULT] = "(fault)",
						[DATUM_UNAVAILABLE] = "(unavailable)",
						[DATUM_OMITTED] = "..." };

	switch (datum->kind) {
	case DATUM_SCALAR:
		return format_scalar(out, datum, style);
	case DATUM_TEXT:
		(style->is_json ? text_add_json_bytes : text_add_quoted_bytes)(
			out, (const char *)datum->text.at, datum->text.size);
		return text_add(out, datum->is_cut && !style->is_json ? "..." : "");
	case DATUM_SEQUENCE:
	case DATUM_RECORD:
		return add_parts(out, datum,
				 datum->kind == DATUM_SEQUENCE && style->is_json ? "[]" : "{}",
				 style);
	case DATUM_VARIANT:
		return add_variant(out, datum, style);
	case DATUM_INTERFACE:
		return add_interface(out, datum, style);
	case DATUM_NOTHING:
		return text_add_printable(out, style->is_json ? "null" : datum->label);
	default:
		return text_add(out, style->is_json ? "null" : absences[datum->kind]);
	}
}

void format_value(struct text *out, const struct datum *datum, const struct value_style *style)
{
	add_datum(out, datum, style);
	if ((datum->flaws & SDTPROBE_UNVERIFIED) && !style->is_json)
		text_add_char(out, '?');
}
