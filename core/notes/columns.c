// SPDX-License-Identifier: LGPL-2.1-or-later
#include "notes/columns.h"

static const char *const display_names[] = {
	[SHOW_DEFAULT] = "raw",
	[SHOW_SIGNED] = "signed",
	[SHOW_UNSIGNED] = "unsigned",
	[SHOW_HEX] = "hex",
	[SHOW_BOOL] = "bool",
	[SHOW_CHAR] = "char",
	[SHOW_FLOAT] = "float",
	[SHOW_ERRNO] = "errno",
	[SHOW_ENUM] = "enum",
	[SHOW_SYMBOL] = "symbol",
	[SHOW_STRING] = "string",
	[SHOW_CALLER] = "caller",
	[SHOW_KERNEL_POINTER] = "kernel-pointer",
	[SHOW_CODE_POINT] = "code-point",
	[SHOW_IPV4] = "ipv4",
	[SHOW_IPV6] = "ipv6",
};

/* A tab, a newline or '=' is written as '=' and two hex digits. */
void put_text(struct text *text, const char *column)
{
	text_add_char(text, '\t');
	for (const char *c = column ?: ""; *c; c++) {
		size_t plain = strcspn(c, "\t\n=");

		text_add_bytes(text, c, plain);
		c += plain;
		if (!*c)
			break;
		text_addf(text, "=%02x", *c);
	}
}

void put_number(struct text *text, uint64_t number)
{
	text_add_char(text, '\t');
	text_add_decimal(text, number);
}

void put_display(struct text *text, const struct display *display)
{
	put_text(text, display_names[display->kind]);
	put_number(text, display->bits);
	put_number(text, display->is_signed);
}

const char *take_text(struct columns *columns)
{
	char *column = strsep(&columns->rest, "\t"), *out;

	columns->is_damaged |= !column;
	out = column ? strchr(column, '=') : NULL;
	for (const char *in = out; in; in++) {
		bool is_escape = *in == '=' && in[1] && in[2];
		char byte = is_escape ? (char)strtoul((char[]){ in[1], in[2], 0 }, NULL, 16) : *in;

		in += is_escape ? 2 : 0;
		*out++ = byte;
		if (!byte)
			break;
	}
	return column ?: "";
}

const char *take_optional(struct columns *columns)
{
	const char *column = take_text(columns);

	return *column ? column : NULL;
}

uint64_t take_number(struct columns *columns)
{
	uint64_t number = 0;

	columns->is_damaged |= !parse_number(take_text(columns), &number);
	return number;
}

struct display take_display(struct columns *columns)
{
	const char *kind = take_text(columns);
	struct display display = {};

	for (size_t i = 0; i < ARRAY_SIZE(display_names); i++)
		if (equal(kind, display_names[i]))
			display.kind = i;
	display.bits = take_number(columns) % 129;
	display.is_signed = take_number(columns);
	return display;
}
