/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How captured bytes make a value that a programmer would recognise. report/ turns it into text. */
#pragma once

#include "model/storage.h"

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

/* What one number or string means in the source. */
struct display {
	enum display_kind kind;
	unsigned int bits;
	bool is_signed;	     /* of an enum */
	unsigned int length; /* of a char array, which may be full and have no NUL; else 0 */
	struct enumerators enumerators;
};

/* Whether it is an address of code, which is shown as a function's name. */
static inline bool shows_a_function(const struct display *display)
{
	return display->kind == SHOW_SYMBOL || display->kind == SHOW_CALLER;
}

bool is_same_display(const struct display *a, const struct display *b);

enum shape_kind {
	SHAPE_SCALAR,
	SHAPE_STRING,
	SHAPE_SEQUENCE, /* of as many scalars as there are bytes for */
};

struct shape {
	enum shape_kind kind;
	struct display display;	   /* of the value, or of each element */
	unsigned int element_size; /* of a sequence, in bytes */
};

struct shape shape_of(const struct storage *storage, const struct display *display);
