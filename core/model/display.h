/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one number or string means in the source, and so how report/ is to show it. */
#pragma once

#include "base/text.h"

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
	SHOW_CALLER,	     /* a return address */
	SHOW_KERNEL_POINTER, /* an address, unless it is an error that ERR_PTR() made */
	SHOW_CODE_POINT,     /* of Unicode */
	SHOW_IPV4,	     /* the number's highest byte is the address's first */
	SHOW_IPV6,	     /* likewise */
	/* Only a trace has these, so no note does: */
	SHOW_ERRNO_VARIABLE, /* libc's, which is positive */
	SHOW_RESULT, /* of a program's function: as an errno, but for -1, which names none */
	SHOW_UNTYPED_RESULT, /* the same, but in hex if it is large enough to be an address */
	SHOW_DURATION,	     /* in nanoseconds */
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct enumerators VEC(struct enumerator);

struct display {
	enum display_kind kind;
	unsigned int bits;   /* up to 128 */
	bool is_signed;	     /* of an enum */
	unsigned int length; /* of a char array, which may be full and have no NUL; else 0 */
	struct enumerators enumerators;
};

/* Whether it is an address of code, which is shown as a function's name. */
static inline bool shows_a_function(const struct display *display)
{
	return display->kind == SHOW_SYMBOL || display->kind == SHOW_CALLER;
}

static inline bool shows_a_sign(const struct display *display)
{
	return display->kind == SHOW_SIGNED || display->kind == SHOW_ERRNO ||
	       display->kind >= SHOW_ERRNO_VARIABLE ||
	       (display->kind == SHOW_ENUM && display->is_signed);
}

bool is_same_enumerators(const struct enumerators *a, const struct enumerators *b);
bool is_same_display(const struct display *a, const struct display *b);
