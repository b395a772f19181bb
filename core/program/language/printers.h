/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A language's printers recognise the types that mean more than their members, and say where the
 * meaning lies. libstdc++'s vector<int> is
 *
 *	a sequence of int, from the pointer at bit 0 to the pointer at bit 64
 *
 * A printer knows the names of types and members, and takes every offset and size from the debug
 * information. If one of those names is missing, as in a library that has changed, the type is not
 * recognised and is shown as its members. resolve/bind/whole.c makes a shape of the answer.
 */
#pragma once

#include "model/type.h"

enum known_kind {
	KNOWN_TEXT,	 /* the bytes at data */
	KNOWN_SEQUENCE,	 /* the elements at data */
	KNOWN_POINTER,	 /* data points to one element, unless it is null */
	KNOWN_OPTIONAL,	 /* data is the value, if flag is set */
	KNOWN_WRAPPER,	 /* it is the same thing as data */
	KNOWN_TUPLE,	 /* of parts */
	KNOWN_INTERFACE, /* data points to the value, and flag to what describes its type */
};

/* Text that lies within the string itself while it is short. */
struct short_form {
	struct member data, length;
};

/* A member that does not apply has no type. Offsets count from the start of the whole. */
struct known_type {
	enum known_kind kind;
	struct member data;
	const struct type *element;
	uint64_t skipped; /* bytes between where data points and the element, as in an Rc */

	/* How many elements there are; the first that applies counts. Without any, up to a NUL. */
	struct member length, end;
	bool has_fixed_length;
	bool is_to_array; /* a pointer to more elements than one, and nothing says how many */
	uint64_t fixed_length;

	struct member flag; /* with a short form, it is set if the text is long */
	struct short_form short_form;
	struct members parts;

	const char *nothing;   /* the word for an empty one; NULL if it cannot be empty */
	bool has_method_table; /* an interface's flag points to one, which points to the type */
	uint64_t type_offset;  /* in bytes, within that table */
};

typedef bool printer_fn(struct arena *arena, const struct type *type, struct known_type *known);
printer_fn recognise_cxx, recognise_rust, recognise_go;

/*
 * For the printers: the member that is least deep within @type, among those that have one of
 * @names, which are separated by blanks. NULL for @names means any pointer.
 */
bool find_nested_member(struct arena *arena, const struct type *type, const char *names,
			struct member *found);
/* The same within @outer, with the offset still counted from the start of the whole. */
bool find_within(struct arena *arena, const struct member *outer, const char *names,
		 struct member *found);
/* For a data member that is a pointer: sets known->element to what it points to. */
bool take_element_from_data(struct known_type *known);
