/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A bounds-checked cursor over bytes from a file that may be damaged or hostile.
 *
 * A read past the end gives 0 and sets overrun, and so do all later reads. A parser can therefore
 * read a whole structure and check overrun once, afterwards.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

struct bytes {
	const uint8_t *at;
	size_t size;
};

struct reader {
	const uint8_t *at;
	size_t left;
	bool big_endian;
	bool overrun;
};

static inline struct reader reader_of(struct bytes bytes, bool big_endian)
{
	return (struct reader){ .at = bytes.at, .left = bytes.size, .big_endian = big_endian };
}

/* Moves past @count bytes, and returns where they begin; NULL on overrun. */
static inline const uint8_t *read_skip(struct reader *reader, uint64_t count)
{
	const uint8_t *start = reader->at;

	if (count > reader->left || !start) {
		reader->overrun = true;
		reader->left = 0;
		return NULL;
	}
	reader->at += count;
	reader->left -= count;
	return start;
}

/* Takes @size bytes off @reader, as a reader of their own. That is empty on overrun. */
static inline struct reader read_part(struct reader *reader, uint64_t size)
{
	const uint8_t *start = read_skip(reader, size);

	return reader_of((struct bytes){ start, start ? size : 0 }, reader->big_endian);
}

static inline struct reader reader_at(struct bytes bytes, uint64_t offset, bool big_endian)
{
	struct reader reader = reader_of(bytes, big_endian);

	read_skip(&reader, offset);
	return reader;
}

/* Reads an unsigned number of @size bytes, at most 8. */
static inline uint64_t read_number(struct reader *reader, size_t size)
{
	const uint8_t *bytes = read_skip(reader, size);
	uint64_t number = 0;

	if (!bytes)
		return 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[reader->big_endian ? i : size - 1 - i];
	return number;
}

static inline void write_number(uint8_t *at, uint64_t number, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = number >> 8 * i;
}

/* Reads DWARF's variable-length number: 7 bits a byte, lowest first. Bits past 64 are dropped. */
static inline uint64_t read_leb128(struct reader *reader, bool is_signed)
{
	unsigned int shift = 0;
	uint64_t number = 0, byte;

	do {
		byte = read_number(reader, 1);
		if (shift < 64) {
			number |= (byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);
	return is_signed ? (uint64_t)sign_extend(number, shift) : number;
}

static inline uint64_t read_uleb128(struct reader *reader)
{
	if (reader->left && *reader->at < 0x80)
		return *read_skip(reader, 1);
	return read_leb128(reader, false);
}

/* Reads a string and its NUL. The result points into the bytes; on overrun it is "". */
static inline const char *read_string(struct reader *reader)
{
	const uint8_t *end = reader->left ? memchr(reader->at, 0, reader->left) : NULL;
	const uint8_t *start = read_skip(reader, end ? (size_t)(end - reader->at) + 1 : SIZE_MAX);

	return start ? (const char *)start : "";
}

/* A table's string, or NULL. The table must end with a NUL, as string_table() ensures. */
static inline const char *string_at(struct bytes table, uint64_t offset)
{
	return offset < table.size ? (const char *)table.at + offset : NULL;
}

/* Cuts off whatever follows the last NUL, so that every string in the table has an end. */
static inline struct bytes string_table(struct bytes table)
{
	while (table.size && table.at[table.size - 1])
		table.size--;
	return table;
}
