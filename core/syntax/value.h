/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One of the values after a probe's place, as a syntax tree:
 *
 *	[NAME=] TERM [:TYPE] [@user]
 *
 * A term is a variable with its members and elements, or the kernel's own fetch syntax, which perf
 * probe passes through. The tree holds what was written, and resolve/bind/ gives it a meaning.
 */
#pragma once

#include "syntax/type_suffix.h"

enum term_kind {
	TERM_VARIABLE, /* name */
	TERM_ARGUMENT, /* $argN, with N in number */
	TERM_RETVAL,
	/* The steps that can follow those, which are the operand: */
	TERM_MEMBER, /* .name */
	TERM_ARROW,  /* ->name */
	TERM_INDEX,  /* [number] */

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
};

struct term {
	enum term_kind kind;
	bool is_user;
	const char *name; /* of a $ word too, with its $ */
	int64_t number;
	const struct term *operand;
};

/* A value, as it was asked for. */
struct request {
	const char *text; /* of the term alone */
	const char *name; /* or NULL */
	const struct term *term;
	struct type_suffix suffix;
	const char *suffix_text; /* or NULL */
	bool is_user;
};

err_t parse_request(struct arena *arena, const char *word, struct request *request);

static inline bool is_step(const struct term *term)
{
	return term->kind == TERM_MEMBER || term->kind == TERM_ARROW || term->kind == TERM_INDEX;
}

/* What all its steps and dereferences start from. */
const struct term *term_root(const struct term *term);
/* The step that is applied to the root, or NULL. */
const struct term *term_first_step(const struct term *term);

/* Whether it names a register, the stack or $caller, which mean nothing in an inlined call. */
bool reads_machine_state(const struct request *request);
/* The same, or $argN: these are meant for the instruction at which a call arrives. */
bool needs_true_entry(const struct request *request);
