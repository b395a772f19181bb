// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/escape.h"

enum style {
	PRINTABLE,
	QUOTED,
	JSON,
};

/* The length of the well-formed UTF-8 sequence among the @size @bytes, or 0. */
static size_t decode_utf8(const unsigned char *bytes, size_t size, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

	*code = *bytes;
	if (*bytes < 0x80)
		return 1;
	if (*bytes < 0xc0 || *bytes > 0xf4 || length > size)
		return 0;
	*code &= 0xff >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/*
 * The C0 controls, DEL and the C1 controls; Unicode's line and paragraph separators; and the
 * bidirectional controls, which reorder the text that follows them.
 */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Adds the first character of @string, escaped if need be. Returns how many bytes it took. */
static size_t add_special(struct text *text, const char *string, size_t size, enum style style)
{
	static const char named[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
	const char *name = style == PRINTABLE || !*string ? NULL : strchr(named, *string);
	uint32_t code;
	size_t length = decode_utf8((const unsigned char *)string, size, &code);

	if (name)
		text_addf(text, "\\%c", letters[name - named]);
	else if (length && !is_control(code))
		text_add_bytes(text, string, length);
	else if (length && style == JSON)
		text_addf(text, "\\u%04x", code);
	else {
		text_addf(text, style == JSON ? "\\\\x%02x" : "\\x%02x", (unsigned char)*string);
		return 1;
	}
	return length;
}

static void add_escaped(struct text *text, const char *string, size_t size, enum style style)
{
	const char *end = string + size;

	if (style != PRINTABLE)
		text_add_char(text, '"');
	while (string < end) {
		size_t plain = 0;

		while (string + plain < end && is_plain(string[plain]))
			plain++;
		text_add_bytes(text, string, plain);
		string += plain;
		if (string < end)
			string += add_special(text, string, end - string, style);
	}
	if (style != PRINTABLE)
		text_add_char(text, '"');
}

void text_add_printable(struct text *text, const char *string)
{
	add_escaped(text, string, strlen(string), PRINTABLE);
}

void text_add_quoted_bytes(struct text *text, const char *bytes, size_t size)
{
	add_escaped(text, bytes ?: "", size, QUOTED);
}

void text_add_json(struct text *text, const char *string)
{
	add_escaped(text, string, strlen(string), JSON);
}

void text_add_json_bytes(struct text *text, const char *bytes, size_t size)
{
	add_escaped(text, bytes ?: "", size, JSON);
}
