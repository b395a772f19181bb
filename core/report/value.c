// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/escape.h"

#define LARGEST_ERRNO 4095

void text_add_place(struct text *name, const char *function, uint64_t offset)
{
	text_add(name, function);
	if (offset)
		text_addf(name, "+0x%" PRIx64, offset);
}

static void add_signed(struct text *out, int64_t number)
{
	if (number < 0)
		text_add_char(out, '-');
	text_add_decimal(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* JSON has no hexadecimal numbers, so there it is decimal. */
static void add_hex(struct text *out, uint64_t number, const struct value_style *style)
{
	if (style->is_json)
		text_add_decimal(out, number);
	else
		text_addf(out, "0x%" PRIx64, number);
}

/* Adds a name, which is bare in text and a string in JSON. */
static void add_word(struct text *out, const char *word, const struct value_style *style)
{
	(style->is_json ? text_add_json : text_add_printable)(out, word);
}

/* Prints the float of @width bits with the fewest digits that read back as the same number. */
static void add_float(struct text *out, uint64_t bits, unsigned int width,
		      const struct value_style *style)
{
	union {
		uint32_t bits;
		float number;
	} narrow = { bits };
	union {
		uint64_t bits;
		double number;
	} wide = { bits };
	double number = width == 32 ? narrow.number : wide.number;
	char digits[40];

	if (!isfinite(number))
		return add_word(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf", style);
	for (int precision = width == 32 ? 6 : 15; precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, number);
		if (width == 32 ? strtof(digits, NULL) == narrow.number
				: strtod(digits, NULL) == number)
			break;
	}
	/* The program that loaded the plugin may have set a locale with a decimal comma. */
	for (char *comma = digits; (comma = strchr(comma, ','));)
		*comma = '.';
	text_add(out, digits);
}

static void add_char(struct text *out, uint8_t c, const struct value_style *style)
{
	if (style->is_json)
		text_addf(out,
			  c >= ' ' && c <= '~' && c != '"' && c != '\\' ? "\"%c\"" : "\"\\u%04x\"",
			  c);
	else
		text_addf(out,
			  c == '\'' || c == '\\' ? "'\\%c'"
			  : c >= ' ' && c <= '~' ? "'%c'"
						 : "'\\x%02x'",
			  c);
}

static void add_errno(struct text *out, int64_t number, const struct value_style *style)
{
	const char *name =
		number < 0 && number >= -LARGEST_ERRNO ? strerrorname_np((int)-number) : NULL;

	add_signed(out, number);
	if (name && !style->is_json)
		text_addf(out, " (%s)", name);
}

static void add_enum(struct text *out, const struct display *display, uint64_t bits,
		     const struct value_style *style)
{
	int64_t value = display->is_signed ? sign_extend(bits, display->bits) : (int64_t)bits;
	/* An enumerator may have been read with the other signedness, so compare its bits too. */
	const struct enumerator *found =
		vec_find(each, &display->enumerators,
			 each->value == value || (display->bits >= 32 &&
						  low_bits(each->value, display->bits) == bits));

	if (found)
		add_word(out, found->name, style);
	else if (display->is_signed)
		add_signed(out, value);
	else
		text_add_decimal(out, bits);
}

static void add_address(struct text *out, uint64_t address, uint64_t within,
			const struct value_style *style)
{
	SCRATCH(scratch, out->arena);
	TEXT(name, scratch);

	if (address && style->name_address &&
	    style->name_address(address, within, &name, style->data))
		add_word(out, text_string(&name), style);
	else
		add_hex(out, address, style);
}

static void add_scalar(struct text *out, const struct display *display, struct raw_value value,
		       const struct value_style *style)
{
	unsigned int width = display->bits ?: 8 * MINIMUM(value.bytes.size, 8);
	uint64_t bits = low_bits(raw_number(value), width);

	switch (display->kind) {
	case SHOW_SIGNED:
		return add_signed(out, sign_extend(bits, width));
	case SHOW_UNSIGNED:
		return text_add_decimal(out, bits);
	case SHOW_BOOL:
		return text_add(out, bits ? "true" : "false");
	case SHOW_CHAR:
		return add_char(out, bits, style);
	case SHOW_FLOAT:
		return add_float(out, bits, width, style);
	case SHOW_ERRNO:
		return add_errno(out, sign_extend(bits, width), style);
	case SHOW_ENUM:
		return add_enum(out, display, bits, style);
	case SHOW_SYMBOL:
		return add_address(out, bits, bits, style);
	case SHOW_CALLER:
		return add_address(out, bits, bits - 1, style);
	default:
		return add_hex(out, bits, style);
	}
}

/* A string that was read has at least its NUL, so no bytes at all means a fault. */
static void add_string(struct text *out, struct raw_value value, const struct value_style *style)
{
	void (*add)(struct text *, const char *) = style->is_json ? text_add_json : text_add_quoted;

	if (!value.bytes.size) {
		text_add(out, style->is_json ? "null" : "(fault)");
	} else if (memchr(value.bytes.at, 0, value.bytes.size)) {
		add(out, (const char *)value.bytes.at);
	} else {
		SCRATCH(scratch, out->arena);

		add(out, text_slice(scratch, (const char *)value.bytes.at, value.bytes.size));
	}
}

void format_value(struct text *out, const struct shape *shape, struct raw_value value,
		  const struct value_style *style)
{
	size_t size = shape->element_size;

	if (shape->display.length)
		value.bytes.size = MINIMUM(value.bytes.size, shape->display.length);
	if (shape->kind == SHAPE_STRING || !value.bytes.size)
		return add_string(out, value, style);
	if (shape->kind == SHAPE_SCALAR)
		return add_scalar(out, &shape->display, value, style);
	text_add_char(out, style->is_json ? '[' : '{');
	for (size_t at = 0; at + size <= value.bytes.size; at += size) {
		if (at)
			text_add_char(out, ',');
		add_scalar(out, &shape->display,
			   (struct raw_value){ { value.bytes.at + at, size }, value.big_endian },
			   style);
	}
	text_add_char(out, style->is_json ? ']' : '}');
}
