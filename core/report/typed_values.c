// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/typed_values.h"

#include "model/operators.h"
#include "report/scalar.h"

static void set_scalar(const struct datum *datum, struct sdtprobe_value *value)
{
	const struct display *display = datum->display;
	bool is_signed = shows_a_sign(display);
	unsigned int width = display->bits ?: 64;

	value->kind = display->kind == SHOW_FLOAT  ? SDTPROBE_VALUE_FLOAT
		      : display->kind == SHOW_BOOL ? SDTPROBE_VALUE_BOOL
		      : is_signed		   ? SDTPROBE_VALUE_SIGNED
						   : SDTPROBE_VALUE_UNSIGNED;
	value->number = is_signed ? (uint64_t)sign_extend(datum->bits, width)
				  : low_bits(datum->bits, width);
	value->high = width > 64				? datum->high
		      : is_signed && (int64_t)value->number < 0 ? UINT64_MAX
								: 0;
	if (display->kind == SHOW_FLOAT)
		value->real = float_of_bits(value->number, width);
	if (display->kind == SHOW_ENUM)
		value->label = enumerator_name(display, low_bits(datum->bits, width));
}

struct sdtprobe_value public_value(struct arena *arena, const struct datum *datum)
{
	static const enum sdtprobe_value_kind kinds[] = {
		[DATUM_TEXT] = SDTPROBE_VALUE_BYTES,
		[DATUM_SEQUENCE] = SDTPROBE_VALUE_SEQUENCE,
		[DATUM_RECORD] = SDTPROBE_VALUE_RECORD,
		[DATUM_VARIANT] = SDTPROBE_VALUE_VARIANT,
		[DATUM_INTERFACE] = SDTPROBE_VALUE_DYNAMIC,
		[DATUM_NOTHING] = SDTPROBE_VALUE_NOTHING,
		[DATUM_BACKTRACE] = SDTPROBE_VALUE_BACKTRACE,
		[DATUM_OMITTED] = SDTPROBE_VALUE_MISSING,
	};
	struct sdtprobe_value value = { .name = datum->name,
					.kind = kinds[datum->kind],
					.flaws = datum->flaws,
					.label = datum->label,
					.bytes = datum->text.at,
					.byte_count = datum->text.size,
					.part_count = datum->parts.count };
	struct VEC(const struct sdtprobe_value *) parts = {};

	if (datum->kind == DATUM_SCALAR)
		set_scalar(datum, &value);
	vec_each(each, &datum->parts) {
		struct sdtprobe_value part = public_value(arena, each);

		vec_push(arena, &parts, arena_copy(arena, &part, sizeof(part)));
	}
	value.parts = parts.at;
	return value;
}

struct sdtprobe_value copy_value(struct arena *arena, const struct sdtprobe_value *value)
{
	struct VEC(const struct sdtprobe_value *) parts = {};
	struct sdtprobe_value copy = *value;

	copy.text = value->text ? text_copy(arena, value->text) : NULL;
	copy.label = value->label ? text_copy(arena, value->label) : NULL;
	if (value->bytes)
		copy.bytes = (const uint8_t *)text_slice(arena, (const char *)value->bytes,
							 value->byte_count);
	for (size_t i = 0; i < value->part_count; i++) {
		struct sdtprobe_value part = copy_value(arena, value->parts[i]);

		vec_push(arena, &parts, arena_copy(arena, &part, sizeof(part)));
	}
	copy.parts = parts.at;
	return copy;
}
