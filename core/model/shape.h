/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A shape says how numbers and memory make a value that a programmer would recognise. It is a tree
 * with expressions at its ends. For a Go struct { ID int; Tags []string } at the address in rax:
 *
 *	record
 *	    ID     scalar    load8(%ax)
 *	    Tags   sequence  at load8(%ax + 8), length load8(%ax + 16), stride 16
 *	               text      at load8(element), length load8(element + 8)
 *
 * Like an expression, a shape says what the value is and not whether it can be captured. At a hit,
 * model/assemble.h makes a datum of it, and only report/ turns that into text.
 */
#pragma once

#include "model/display.h"
#include "model/expression.h"

enum shape_kind {
	SHAPE_SCALAR,
	SHAPE_TEXT,	  /* length bytes, NULs and all */
	SHAPE_C_STRING,	  /* the bytes before a NUL, or before length if there is one */
	SHAPE_SEQUENCE,	  /* length times its one part, which counts from EXPR_ELEMENT */
	SHAPE_CHARACTERS, /* a C string whose bytes are its parts, for one that is not in memory */
	SHAPE_TUPLE,	  /* parts without names */
	SHAPE_RECORD,
	SHAPE_UNION,	 /* a record of which only one part is in use, and nothing says which */
	SHAPE_VARIANT,	 /* the part whose tag is expr. One with a name is shown as Name(...) */
	SHAPE_INTERFACE, /* likewise, but the name is that of expr in display.enumerators */
	SHAPE_NOTHING,	 /* the lack of a value; word is what the language calls that */
	SHAPE_OMITTED,	 /* a part that lies past the limits on whole values */
	SHAPE_BACKTRACE, /* the calls that led here, within most bytes of the stack */
};

/* Binding keeps to this, and notes that do not are damaged. So whatever walks one may recurse. */
#define DEEPEST_SHAPE 40
/* How much of a string or a sequence is shown, unless the user says otherwise. */
#define USUAL_STRING_BYTES 256

struct shape {
	enum shape_kind kind;
	bool is_default; /* as a part of a variant: it applies if no tag does */
	bool is_cut;	 /* a record or a tuple that has more parts than these */
	uint64_t tag;
	const char *name; /* as a part; or NULL */
	const char *word;
	struct display display;
	/* Of text and sequences, this is the load of the first byte. */
	const struct expr *expr;
	const struct expr *high; /* the upper half of a scalar of 128 bits */
	const struct expr *length;
	uint32_t stride; /* in bytes */
	uint32_t most;	 /* bytes or elements; any more are cut */
	struct VEC(struct shape) parts;
};

/* A scalar that does not exist here, which can stand for any part. */
struct shape shape_unavailable(struct arena *arena, const char *why);

/* The same, with the name and the tag of the @part that it replaces. */
struct shape shape_unavailable_part(struct arena *arena, const struct shape *part, const char *why);

static inline bool shape_is_in_memory(const struct shape *shape)
{
	return shape->kind >= SHAPE_TEXT && shape->kind <= SHAPE_SEQUENCE;
}

/* A copy in which expr_rewrite() has been applied to every expression. */
struct shape shape_rewrite(struct arena *arena, const struct shape *shape, expr_rewrite_fn *rewrite,
			   void *data);
bool shape_equal(const struct shape *a, const struct shape *b);
void shape_add_inputs(const struct shape *shape, struct expr_inputs *inputs);
bool shape_shows_a_function(const struct shape *shape);
