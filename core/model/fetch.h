/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a probe reads. A marker's operand, a DWARF location, a BTF member and raw text all become
 * one of these chains, and emit/ alone knows how the kernel spells it.
 */
#pragma once

#include "base/text.h"
#include "base/vec.h"

enum fetch_kind {
	FETCH_REGISTER, /* name, as the kernel knows it */
	FETCH_CONSTANT, /* number */
	FETCH_MEMORY,	/* what lies at base + number */
	FETCH_RETVAL,
	FETCH_VERBATIM, /* name: text that only the kernel can evaluate, such as $comm */
	/* Addresses, which can only be the base of a FETCH_MEMORY: */
	FETCH_SYMBOL,	   /* of the kernel symbol name */
	FETCH_FILE_OFFSET, /* of the probed file's byte 0, supposing one flat mapping */
	FETCH_PLACE,	   /* of the probed instruction; name is the program counter */
	/* resolve/ replaces these before anything is emitted: */
	FETCH_LINK_BASE, /* the load bias: what is added to link-time addresses */
	FETCH_ARGUMENT,	 /* $arg<number> */
	FETCH_CALLER,
};

struct fetch {
	enum fetch_kind kind;
	const char *name;
	int64_t number;
	const struct fetch *base;
	bool is_user; /* user memory, read from a kernel probe */
};

const struct fetch *fetch_register(struct arena *arena, const char *name);
const struct fetch *fetch_constant(struct arena *arena, int64_t number);
const struct fetch *fetch_memory(struct arena *arena, const struct fetch *base, int64_t offset);
/* Where the chain starts. */
const struct fetch *fetch_root(const struct fetch *fetch);

/* The same memory, for a probe that has moved on by @distance. */
const struct fetch *fetch_after_move(struct arena *arena, const struct fetch *fetch,
				     int64_t distance);

extern const struct fetch fetch_link_base;

enum storage_kind {
	STORE_DEFAULT,
	STORE_UNSIGNED,
	STORE_SIGNED,
	STORE_HEX,
	STORE_BITFIELD,
	STORE_STRING,
	STORE_USER_STRING,
	STORE_KERNEL_NAMED, /* name: symbol, symstr, %pd, %pD */
};

/* How the kernel stores a field. */
struct storage {
	enum storage_kind kind;
	unsigned int size; /* in bytes; 0 where it is yet to be found */
	unsigned int bit_width, bit_offset;
	unsigned int count; /* of an array; else 0 */
	const char *name;
};

static inline bool is_string_storage(const struct storage *storage)
{
	return storage->kind == STORE_STRING || storage->kind == STORE_USER_STRING;
}

static inline bool is_same_storage(const struct storage *a, const struct storage *b)
{
	return a->kind == b->kind && a->size == b->size && a->count == b->count &&
	       a->bit_width == b->bit_width && a->bit_offset == b->bit_offset &&
	       equal(a->name, b->name);
}

enum display_kind {
	SHOW_DEFAULT,
	SHOW_SIGNED,
	SHOW_UNSIGNED,
	SHOW_HEX,
	SHOW_BOOL,
	SHOW_CHAR,
	SHOW_FLOAT,
	SHOW_ERRNO,
	SHOW_ENUM,
	SHOW_SYMBOL,
	SHOW_STRING,
	SHOW_CALLER, /* a return address */
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct enumerators VEC(struct enumerator);

/* What a field's bits mean in the source. */
struct display {
	enum display_kind kind;
	unsigned int bits;
	bool is_signed;	     /* of an enum */
	unsigned int length; /* of a char array, which may be full and have no NUL; else 0 */
	struct enumerators enumerators;
};

static inline bool shows_a_place(const struct display *display)
{
	return display->kind == SHOW_SYMBOL || display->kind == SHOW_CALLER;
}

bool is_same_display(const struct display *a, const struct display *b);

struct argument {
	const char *name;
	const struct fetch *fetch;
	struct storage storage;
	struct display display;
};

struct arguments VEC(struct argument);
