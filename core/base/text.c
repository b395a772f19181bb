// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
	vec_reserve(text->arena, text, text->count + count + 1);
	if (count)
		memcpy(text->at + text->count, bytes, count);
	text->count += count;
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char c)
{
	vec_push(text->arena, text, c);
}

/* A trace prints several numbers for each hit, and printf() would dominate its profile. */
void text_add_decimal(struct text *text, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	text_add_bytes(text, first, digits + sizeof(digits) - first);
}

void text_vaddf(struct text *text, const char *format, va_list arguments)
{
	char small[256];
	va_list again;
	int length;

	va_copy(again, arguments);
	length = vsnprintf(small, sizeof(small), format, again);
	va_end(again);
	if (length < 0)
		out_of_memory();
	if ((size_t)length < sizeof(small)) {
		text_add_bytes(text, small, length);
		return;
	}
	vec_reserve(text->arena, text, text->count + length + 1);
	text->count += vsnprintf(text->at + text->count, (size_t)length + 1, format, arguments);
}

void text_addf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vaddf(text, format, arguments);
	va_end(arguments);
}

void text_separate(struct text *text, const char *separator)
{
	if (text->count)
		text_add(text, separator);
}

const char *text_string(struct text *text)
{
	vec_reserve(text->arena, text, text->count + 1);
	text->at[text->count] = '\0';
	return text->at;
}

char *text_slice(struct arena *arena, const char *start, size_t count)
{
	char *copy = arena_resize(arena, NULL, 0, count + 1);

	copy[count] = '\0';
	return memcpy(copy, start, count);
}

char *text_trim(char *text)
{
	size_t length;

	while (is_blank(*text))
		text++;
	for (length = strlen(text); length && is_blank(text[length - 1]);)
		text[--length] = '\0';
	return text;
}

char *text_copy(struct arena *arena, const char *string)
{
	return text_slice(arena, string, strlen(string));
}

const char *text_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	TEXT(text, arena);

	va_start(arguments, format);
	text_vaddf(&text, format, arguments);
	va_end(arguments);
	return text_string(&text);
}

const char *text_hex(struct arena *arena, const uint8_t *bytes, size_t count)
{
	TEXT(text, arena);

	for (size_t i = 0; i < count; i++)
		text_addf(&text, "%02x", bytes[i]);
	return text_string(&text);
}

struct strings text_split(struct arena *arena, const char *string, const char *separators)
{
	struct strings pieces = {};
	char *rest = text_copy(arena, string);

	for (char *piece; (piece = strsep(&rest, separators));)
		if (*piece)
			vec_push(arena, &pieces, piece);
	return pieces;
}

const char *strings_join(struct arena *arena, const struct strings *strings, const char *separator,
			 size_t most)
{
	TEXT(text, arena);

	for (size_t i = 0; i < strings->count && i < most; i++) {
		text_separate(&text, separator);
		text_add(&text, strings->at[i]);
	}
	if (strings->count > most)
		text_addf(&text, " and %zu more", strings->count - most);
	return text_string(&text);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_unique(struct strings *strings)
{
	size_t kept = 0;

	vec_sort(strings, by_text);
	vec_each(string, strings)
		if (!kept || !equal(*string, strings->at[kept - 1]))
			strings->at[kept++] = *string;
	strings->count = kept;
}

bool strings_contain(const struct strings *strings, const char *string)
{
	return vec_find(each, strings, equal(*each, string));
}

bool is_one_of(const char *string, const char *const *list)
{
	while (*list && !equal(*list, string))
		list++;
	return *list;
}

bool parse_number(const char *string, uint64_t *number)
{
	bool is_negative = *string == '-';
	const char *digits = string + (is_negative || *string == '+');
	char *end;

	if (!is_digit(*digits))
		return false;
	errno = 0;
	*number = strtoull(digits, &end, 0);
	if (errno || *end || (is_negative && *number > (uint64_t)INT64_MAX + 1))
		return false;
	if (is_negative)
		*number = -*number;
	return true;
}

bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && equal(string + length - suffix_length, suffix);
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *folder_of(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? text_slice(arena, path, slash == path ? 1 : slash - path) : ".";
}

bool path_ends_with(const char *path, const char *tail)
{
	const char *start;

	/* These are relative to the user's folder, which says nothing of where the build ran. */
	while (after_prefix(tail, "./") || after_prefix(tail, "../"))
		tail = strchr(tail, '/') + 1;
	if (!ends_with(path, tail))
		return false;
	start = path + strlen(path) - strlen(tail);
	return start == path || (start[-1] == '/' && *tail != '/');
}

size_t word_length(const char *string)
{
	size_t length = 0;

	while (is_word_char(string[length]))
		length++;
	return length;
}

bool is_identifier(const char *string)
{
	return *string && !is_digit(*string) && !string[word_length(string)];
}
