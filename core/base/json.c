// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/json.h"

#include "base/escape.h"

void json_raw(struct text *text, const char *key, const char *json)
{
	if (text->count && !strchr("{[\n", *vec_last(text)))
		text_add_char(text, ',');
	if (key) {
		text_add_json(text, key);
		text_add_char(text, ':');
	}
	text_add(text, json);
}

void json_open(struct text *text, const char *key, char bracket)
{
	json_raw(text, key, (char[]){ bracket, '\0' });
}

void json_text(struct text *text, const char *key, const char *value)
{
	json_raw(text, key, value ? "" : "null");
	if (value)
		text_add_json(text, value);
}

void json_number(struct text *text, const char *key, uint64_t value)
{
	json_raw(text, key, "");
	text_add_decimal(text, value);
}

void json_bool(struct text *text, const char *key, bool value)
{
	json_raw(text, key, value ? "true" : "false");
}

void json_signed(struct text *text, const char *key, int64_t value)
{
	json_raw(text, key, value < 0 ? "-" : "");
	text_add_decimal(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}
