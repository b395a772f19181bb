/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Source types, whether from DWARF or BTF: typedefs and qualifiers peeled, the rest on demand. */
#pragma once

#include "model/fetch.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_CHAR,
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_STRUCT, /* unions and classes too */
	TYPE_FUNCTION,
	TYPE_OTHER, /* vectors, complex numbers, whatever is damaged */
};

/* C++ passes a class with a non-trivial copy, move or destructor by hidden reference. */
enum passing {
	PASSED_AS_ITS_MEMBERS_ALLOW,
	PASSED_BY_VALUE,
	PASSED_BY_REFERENCE,
	PASSED_IN_DOUBT,
};

struct type;

struct member {
	const char *name; /* NULL if anonymous, or a base class */
	const struct type *type;
	uint64_t bit_offset;	/* in memory order */
	unsigned int bit_size;	/* of a bitfield; else 0 */
	unsigned int alignment; /* if the source asks for one; else 0 */
	bool is_virtual_base;
};

struct members VEC(struct member);

struct type_source {
	/* What a pointer points to, or an array's element. */
	const struct type *(*inner)(const struct type *type);
	/* False if the struct is only declared. */
	bool (*members)(const struct type *type, struct members *members);
	struct enumerators (*enumerators)(const struct type *type);
	const char *(*spelling)(const struct type *type);
};

struct type {
	const struct type_source *source;
	enum type_kind kind;
	uint64_t size;
	uint64_t length;	/* of an array; 0 if unknown */
	unsigned int alignment; /* of a struct, if the source asks for one; else 0 */
	enum passing passing;
	bool is_signed;
	bool is_byte_swapped;
	bool is_user; /* a pointer marked __user */
	bool is_union;
	bool is_complex, is_vector; /* kinds of TYPE_OTHER */
};

/* No sound type nests deeper; damaged ones may loop. */
#define DEEPEST_TYPE 32

/* Stand-ins for values that have no source type: a number, or a pointer to bytes. */
const struct type *type_plain(struct arena *arena, enum type_kind kind, uint64_t size,
			      bool is_signed);

static inline const struct type *type_inner(const struct type *type)
{
	return type->source->inner(type);
}

static inline const char *type_spelling(const struct type *type)
{
	return type->source->spelling(type);
}

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind >= TYPE_INTEGER && type->kind <= TYPE_REFERENCE;
}
