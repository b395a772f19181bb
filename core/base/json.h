/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes JSON, a member at a time. */
#pragma once

#include "base/text.h"

/*
 * Each of these appends one member, with a comma if needed, to the JSON object or array that is
 * open at the end of @text. @key is NULL in an array. json_open() starts a nested object or array,
 * which the caller closes. json_text() writes NULL as null, and json_raw() takes text that is JSON
 * already.
 */
void json_open(struct text *text, const char *key, char bracket);
void json_text(struct text *text, const char *key, const char *value);
void json_number(struct text *text, const char *key, uint64_t value);
void json_signed(struct text *text, const char *key, int64_t value);
void json_bool(struct text *text, const char *key, bool value);
void json_raw(struct text *text, const char *key, const char *json);
