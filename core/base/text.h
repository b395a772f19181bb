/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Strings: building them in an arena, splitting and joining them, and small tests on them. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/vec.h"

/* A string under construction. Its bytes need not end in a NUL until text_string() is called. */
struct text {
	struct arena *arena;
	char *at;
	size_t count, room;
};

/* Declares an empty text. */
#define TEXT(name, in_arena) struct text name = { .arena = (in_arena) }

void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char c);
void text_add_decimal(struct text *text, uint64_t number);
void text_addf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vaddf(struct text *text, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
/* Adds @separator unless the text is still empty. */
void text_separate(struct text *text, const char *separator);
/* The text as a C string, valid until the text next changes. */
const char *text_string(struct text *text);

char *text_copy(struct arena *arena, const char *string);
/* A new string of the @count bytes at @start. */
char *text_slice(struct arena *arena, const char *start, size_t count);
/* Cuts the blanks off the end of @text, and returns what follows those at its start. */
char *text_trim(char *text);
const char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Two lower-case digits for each byte, as build ids are written. */
const char *text_hex(struct arena *arena, const uint8_t *bytes, size_t count);

/* The non-empty pieces of @string between any of @separators. */
struct strings text_split(struct arena *arena, const char *string, const char *separators);
/* Joins at most @most strings, and says how many more there are. */
const char *strings_join(struct arena *arena, const struct strings *strings, const char *separator,
			 size_t most);
void strings_sort_unique(struct strings *strings);
bool strings_contain(const struct strings *strings, const char *string);
/* @list ends with NULL. */
bool is_one_of(const char *string, const char *const *list);

/*
 * False unless the whole string is an integer, with C's prefixes for the base and perhaps a sign. A
 * negative number is stored in two's complement.
 */
bool parse_number(const char *string, uint64_t *number);

/* Either string may be NULL, which equals only NULL. */
static inline bool equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* What follows @prefix in @string, or NULL. */
static inline const char *after_prefix(const char *string, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(string, prefix, length) ? NULL : string + length;
}

bool ends_with(const char *string, const char *suffix);
const char *base_name(const char *path);
/* What comes before the last slash: "/" for "/a", and "." if there is no slash. */
const char *folder_of(struct arena *arena, const char *path);
/*
 * Whether the last components of @path are those of @tail: "src/a.c" ends "/x/src/a.c", but not
 * "/x/mysrc/a.c". Any "./" or "../" at the start of @tail is ignored.
 */
bool path_ends_with(const char *path, const char *tail);

/* ASCII only, whatever the locale. */
static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_word_char(char c)
{
	return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* How many letters, digits and underscores @string starts with. */
size_t word_length(const char *string);
bool is_identifier(const char *string);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
