/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The syntax tree of a value. It is a C expression, whose operands may also be written in the
 * kernel's own fetch syntax, which perf probe passes through. The tree holds what was written, and
 * resolve/bind/ gives it a meaning.
 */
#pragma once

#include "base/error.h"
#include "model/arithmetic.h"

enum term_kind {
	TERM_VARIABLE, /* name; it may turn out to be an enumerator */
	TERM_ARGUMENT, /* $argN, with N in number */
	TERM_RETVAL,
	/* The steps, which are applied to the operand: */
	TERM_MEMBER, /* .name */
	TERM_ARROW,  /* ->name */
	TERM_INDEX,  /* [number], or [second] */

	/* The kernel's fetch syntax: */
	TERM_REGISTER, /* %name */
	TERM_NUMBER,   /* \number */
	TERM_STRING,   /* \"name" */
	TERM_CALLER,
	TERM_COMM,
	TERM_STACK,
	TERM_STACK_WORD,     /* $stackN, with N in number */
	TERM_AT_ADDRESS,     /* @number */
	TERM_AT_FILE_OFFSET, /* @+number */
	TERM_AT_SYMBOL,	     /* @name+number */
	TERM_DEREFERENCE,    /* +number(operand), or +u for user memory */

	/* These stand for several values: */
	TERM_PARAMS,
	TERM_VARS,
	TERM_BACKTRACE, /* and this for no number, so it is no operand either */

	/* The rest of C: */
	TERM_LITERAL,	  /* number, which holds a double's bits if it is a float */
	TERM_INDIRECTION, /* *operand */
	TERM_ADDRESS_OF,
	TERM_PLUS,
	TERM_MINUS,
	TERM_COMPLEMENT,
	TERM_NOT,
	TERM_CAST,	  /* (type)operand */
	TERM_SIZEOF,	  /* of the operand, or of type if there is none */
	TERM_ARITHMETIC,  /* operand op second; name is the sign */
	TERM_AND,	  /* operand && second */
	TERM_OR,	  /* operand || second */
	TERM_CONDITIONAL, /* operand ? second : third */

	/* The thread's: */
	TERM_ERRNO,
	TERM_PID,
	TERM_TID,
	TERM_DURATION, /* of its call */

	/* Only in a condition: */
	TERM_TEXT,  /* a string literal: number bytes at name, with the escapes undone */
	TERM_MATCH, /* operand ~ second; name is the sign */
};

/* What decides a literal's type, besides its value. */
struct literal {
	bool is_decimal, is_unsigned, is_character;
	bool is_time;		 /* it had a unit, and is in nanoseconds */
	unsigned int longs;	 /* how many l's follow it */
	unsigned int float_bits; /* 0 for an integer */
};

/* A type as a cast writes it: "const struct order **". */
struct type_name {
	const char *keyword; /* struct, class, union or enum; or NULL */
	const char *name;    /* its words are one blank apart, and qualifiers are gone */
	unsigned int pointers;
	bool is_user; /* it has __user */
};

/* When a term is read, where calls are paired. */
enum moment {
	AS_IT_FALLS, /* see resolve/bind/call_ends.c */
	AT_START,
	AT_END, /* it has @return after it */
};

struct term {
	enum term_kind kind;
	enum moment moment;
	enum arithmetic_op op;
	bool is_user;
	/* A cast that could be a variable in parentheses, as in (n) - 1. See struct request. */
	bool may_be_variable;
	struct literal literal;
	unsigned int column; /* of its sign or its start, from 1 */
	const char *rest;    /* the text from there on */
	const char *name;    /* of a $ word too, with its $ */
	int64_t number;
	struct type_name type;
	const struct term *operand, *second, *third;
};

#define syntax_error(...) fail(SDTPROBE_ESYNTAX, __VA_ARGS__)

static inline bool is_step(const struct term *term)
{
	return term->kind == TERM_MEMBER || term->kind == TERM_ARROW || term->kind == TERM_INDEX;
}

static inline bool is_fetch(const struct term *term)
{
	return term->kind >= TERM_REGISTER && term->kind <= TERM_DEREFERENCE;
}

/* Whether it stands for something that the program or the thread has, and not for an operation. */
static inline bool names_something(const struct term *term)
{
	return term->kind < TERM_LITERAL ? !is_step(term)
					 : term->kind >= TERM_ERRNO && term->kind <= TERM_DURATION;
}

/* What all its steps and dereferences start from. */
const struct term *term_root(const struct term *term);
/* The step that is applied to the root, or NULL. */
const struct term *term_first_step(const struct term *term);
/* Whether any part of @term, which may be NULL, is of that kind. */
bool term_mentions(const struct term *term, enum term_kind kind);
/* Whether some part of it has $retval, $duration or @return, and so exists only at a call's end. */
bool term_needs_end(const struct term *term);
/* Whether the two are written alike, but for blanks, parentheses and @return. */
bool term_equal(const struct term *a, const struct term *b);
const struct term *term_at(struct arena *arena, const struct term *term, enum moment moment);
/* Puts the place before the message: "column 7, at '+ b)': ...". */
MUST_CHECK err_t at_column(err_t error, unsigned int column, const char *rest);
