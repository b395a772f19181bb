// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/scalar.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/errno_names.h"
#include "base/escape.h"
#include "model/operators.h"
#include "report/units.h"

/* Without a type, a result from here up is more likely an address than a count. */
#define LEAST_ADDRESS (INT64_C(1) << 22)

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

void add_word(struct text *out, const char *word, const struct value_style *style)
{
	(style->is_json ? text_add_json : text_add_printable)(out, word);
}

/* Prints the float of @width bits with the fewest digits that read back as the same number. */
static void add_float(struct text *out, uint64_t bits, unsigned int width,
		      const struct value_style *style)
{
	double number = float_of_bits(bits, width);
	char digits[40];

	if (!isfinite(number))
		return add_word(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf", style);
	for (int precision = width == 32 ? 6 : 15; precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, number);
		if (width == 32 ? strtof(digits, NULL) == number : strtod(digits, NULL) == number)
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

/* @sign is that of an error: -1 in a result, and 1 in libc's variable. */
static void add_errno(struct text *out, int64_t number, int sign, const struct value_style *style)
{
	const char *name = errno_name(sign < 0 ? number : -number);

	add_signed(out, number);
	if (!style->is_json && name)
		text_addf(out, " (%s)", name);
}

/* -1 is how libc fails whatever the reason, and so is not EPERM. */
static void add_result(struct text *out, int64_t number, const struct display *display,
		       const struct value_style *style)
{
	if (display->kind == SHOW_UNTYPED_RESULT && number >= LEAST_ADDRESS)
		add_hex(out, number, style);
	else if (number == -1)
		add_signed(out, number);
	else
		add_errno(out, number, -1, style);
}

bool is_error_pointer(const struct datum *datum)
{
	return datum->display->kind == SHOW_KERNEL_POINTER &&
	       errno_name(sign_extend(datum->bits, datum->display->bits));
}

const char *enumerator_name(const struct display *display, uint64_t bits)
{
	int64_t value = display->is_signed ? sign_extend(bits, display->bits) : (int64_t)bits;
	/* An enumerator may have been read with the other signedness, so compare its bits too. */
	const struct enumerator *found =
		vec_find(each, &display->enumerators,
			 each->value == value || (display->bits >= 32 &&
						  low_bits(each->value, display->bits) == bits));

	return found ? found->name : NULL;
}

static void add_enum(struct text *out, const struct display *display, uint64_t bits,
		     const struct value_style *style)
{
	const char *name = enumerator_name(display, bits);

	if (name)
		add_word(out, name, style);
	else if (display->is_signed)
		add_signed(out, sign_extend(bits, display->bits));
	else
		text_add_decimal(out, bits);
}

/* What is no character is shown as a number. */
static void add_code_point(struct text *out, uint64_t code, const struct value_style *style)
{
	unsigned int more = (code > 0x7ff) + (code > 0xffff) + 1;
	char bytes[5] = { (char)(0xff80 >> more | code >> 6 * more) };

	if (code < 0x80)
		return add_char(out, code, style);
	if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return text_add_decimal(out, code);
	for (unsigned int i = 1; i <= more; i++)
		bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
	text_add(out, style->is_json ? "" : "'");
	add_word(out, bytes, style);
	text_add(out, style->is_json ? "" : "'");
}

static void add_internet_address(struct text *out, const struct datum *datum,
				 const struct value_style *style)
{
	bool is_long = datum->display->kind == SHOW_IPV6;
	char name[INET6_ADDRSTRLEN];
	uint8_t bytes[16];

	write_number(bytes, datum->high, 8, true);
	write_number(bytes + 8, datum->bits, 8, true);
	add_word(out,
		 inet_ntop(is_long ? AF_INET6 : AF_INET, is_long ? bytes : bytes + 12, name,
			   sizeof(name)),
		 style);
}

/* printf() has no such width, and a 32-bit compiler no such type, so this divides in parts. */
static void add_128_bits(struct text *out, uint64_t high, uint64_t low, bool is_signed)
{
	char digits[40], *first = digits + sizeof(digits);

	if (is_signed && (int64_t)high < 0) {
		text_add_char(out, '-');
		low = -low;
		high = ~high + !low;
	}
	do {
		uint64_t middle = high % 10 << 32 | low >> 32,
			 bottom = middle % 10 << 32 | (uint32_t)low;

		*--first = (char)('0' + bottom % 10);
		high /= 10;
		low = middle / 10 << 32 | bottom / 10;
	} while (high || low);
	text_add_bytes(out, first, digits + sizeof(digits) - first);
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

void format_scalar(struct text *out, const struct datum *datum, const struct value_style *style)
{
	const struct display *display = datum->display;
	unsigned int width = display->bits ?: 64;
	uint64_t bits = low_bits(datum->bits, width);

	if (width > 64 && display->kind != SHOW_IPV6)
		return add_128_bits(out, datum->high, bits, display->kind == SHOW_SIGNED);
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
		return add_errno(out, sign_extend(bits, width), -1, style);
	case SHOW_ERRNO_VARIABLE:
		return add_errno(out, sign_extend(bits, 32), 1, style);
	case SHOW_RESULT:
	case SHOW_UNTYPED_RESULT:
		return add_result(out, sign_extend(bits, width), display, style);
	case SHOW_DURATION:
		return (style->is_json ? text_add_decimal : text_add_duration)(out, bits);
	case SHOW_ENUM:
		return add_enum(out, display, bits, style);
	case SHOW_SYMBOL:
		return add_address(out, bits, bits, style);
	case SHOW_CALLER:
		return add_address(out, bits, bits - 1, style);
	case SHOW_CODE_POINT:
		return add_code_point(out, bits, style);
	case SHOW_IPV4:
	case SHOW_IPV6:
		return add_internet_address(out, datum, style);
	case SHOW_KERNEL_POINTER:
		/* JSON has always had the pointer's own number. */
		if (!style->is_json && errno_name(sign_extend(bits, width)))
			return add_errno(out, sign_extend(bits, width), -1, style);
		return add_hex(out, bits, style);
	default:
		return add_hex(out, bits, style);
	}
}
