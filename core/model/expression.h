/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The expression tree: how a number is worked out from the machine's state at a hit.
 *
 * A DWARF location, a marker's operand, a BTF member and a user's text all become one of these.
 * For "order->flags", where order is in rdi and flags is 3 bits at the start of byte 8:
 *
 *	bits(load1(%di + 8), 0, 3)
 *
 * A tree says what the value is, and never whether it can be recorded: that is for an engine to
 * decide. Nodes are immutable and may be shared. Every result is a 64-bit number, and arithmetic
 * wraps. The constructors fold as they build, so that the same sum always has the same form.
 */
#pragma once

#include "base/text.h"
#include "model/machine.h"
#include "model/operators.h"

enum expr_kind {
	EXPR_CONSTANT,	  /* number */
	EXPR_UNAVAILABLE, /* the value does not exist here; text says why */
	/* Made from its operands, if any, in a way that has no node. text may say what it is. */
	EXPR_OPAQUE,

	/* What the thread has at the hit: */
	EXPR_REGISTER,	     /* reg */
	EXPR_STACK,	     /* $stack; reg is the stack pointer */
	EXPR_STACK_WORD,     /* $stackN, with N in number; reg likewise */
	EXPR_RESULT,	     /* $retval, as a return probe sees it */
	EXPR_SAVED_ARGUMENT, /* the entry's $argN, kept for the return; N is in number */

	/* What the kernel knows of the thread, and keeps in no register: */
	EXPR_PID,
	EXPR_TID,
	EXPR_THREAD_POINTER, /* where its thread-local storage is */
	EXPR_PER_CPU_OFFSET, /* from a per-CPU variable's symbol to this CPU's copy */

	/* At the end of a call that is paired with its start: */
	EXPR_DURATION,
	EXPR_CARRIED, /* what the start has worked out for it; number is an index of site.carried */

	/* Text, which has no value as a number and cannot be an operand: */
	EXPR_COMM,   /* the thread's name */
	EXPR_STRING, /* text */

	/* Addresses that are known only once the code is loaded: */
	EXPR_LINK_ADDRESS, /* where the link-time address in number has ended up */
	EXPR_SYMBOL,	   /* of the kernel symbol in text */
	EXPR_FILE_START,   /* of the probed file's byte 0, if it were all mapped as the site is */

	/* The thread's copy of byte number of the file's TLS block. Binding replaces this. */
	EXPR_THREAD_LOCAL,

	EXPR_ELEMENT, /* within the shape of a sequence's element: that element's address */

	/* Only in a formula, where they take the place of all the leaves above: */
	EXPR_RECORDED,	   /* the field with the index in number */
	EXPR_SITE_ADDRESS, /* where the probe fired, at run time */

	/* Only in a condition, whose leaves are the hit's values, each by its index: */
	EXPR_VALUE,
	EXPR_MATCH,	/* 1 if that text matches the glob in text, else 0 */
	EXPR_SAME_TEXT, /* 1 if it is the same as the text with the index in number */

	/*
	 * What reg held when the function at the link-time address in number was entered. Operand 0
	 * is the CFA, which tells this call from the others.
	 */
	EXPR_ENTRY_VALUE,

	/* Operations: */
	EXPR_LOAD,	/* width bits at operand 0, zero-extended */
	EXPR_BINARY,	/* operand 0, operator, operand 1 */
	EXPR_BITS,	/* width bits of operand 0, from bit shift upwards, zero-extended */
	EXPR_BYTE_SWAP, /* the low width bits of operand 0, with their bytes reversed */
	EXPR_CONCAT,	/* the low width bits of operand 0, with operand 1 above them */
	EXPR_CHOICE,	/* operand 0 ? operand 1 : operand 2 */
};

#define WHY_ONLY_AT_ENTRY "it is no longer kept here, only at the function's entry"

#define MOST_OPERANDS 3
/*
 * Trees come from files that nobody vouches for. One that would have more nodes is opaque instead,
 * so whatever walks a tree may recurse freely.
 */
#define MOST_EXPR_NODES 1024

struct expr {
	enum expr_kind kind;
	enum binary_op op;
	uint16_t shift;
	union {
		uint16_t width;
		uint16_t index;
	};
	uint16_t node_count;
	bool is_user; /* a load from user memory, at a site in the kernel */
	/* How far a load's pointer can be trusted. It is the same load whatever these say. */
	bool may_be_null;
	bool is_unchecked; /* it may be wild, as C's may */
	union {
		int64_t number;
		const char *text;
	};
	struct machine_register reg;
	const struct expr *operands[MOST_OPERANDS]; /* those that it has come first */
};

struct exprs VEC(const struct expr *);

#define expr_each_operand(operand, node)                           \
	for (const struct expr *const *operand = (node)->operands; \
	     operand < (node)->operands + MOST_OPERANDS && *operand; operand++)

/* Any node, as it is given: expr_node(arena, .kind = EXPR_SYMBOL, .text = "jiffies"). */
#define expr_node(arena, ...) expr_copy(arena, &(struct expr){ __VA_ARGS__ })
const struct expr *expr_copy(struct arena *arena, const struct expr *node);

const struct expr *expr_constant(struct arena *arena, int64_t number);
const struct expr *expr_register(struct arena *arena, struct machine_register reg);
const struct expr *expr_link_address(struct arena *arena, uint64_t address);
/* @why completes "cannot record x: ". */
const struct expr *expr_unavailable(struct arena *arena, const char *why);
/* Either operand may be NULL. */
const struct expr *expr_opaque(struct arena *arena, const struct expr *a, const struct expr *b);
const struct expr *expr_thread_local(struct arena *arena, uint64_t offset);
/* The address of a thread-local variable whose place in its block is not known. */
const struct expr *expr_unplaced_thread_local(struct arena *arena);

/* These fold. A load's @size is in bytes. */
const struct expr *expr_load(struct arena *arena, const struct expr *address, unsigned int size);
const struct expr *expr_offset(struct arena *arena, const struct expr *base, int64_t offset);
const struct expr *expr_binary(struct arena *arena, enum binary_op op, const struct expr *left,
			       const struct expr *right);
const struct expr *expr_bits(struct arena *arena, const struct expr *whole, unsigned int shift,
			     unsigned int width);
/* The low @width bits of @whole, as a signed number. */
const struct expr *expr_sign_extend(struct arena *arena, const struct expr *whole,
				    unsigned int width);
const struct expr *expr_concat(struct arena *arena, const struct expr *low, unsigned int low_width,
			       const struct expr *high);
const struct expr *expr_choice(struct arena *arena, const struct expr *condition,
			       const struct expr *if_true, const struct expr *if_false);

/* @node, by way of the constructor that folds its kind. */
const struct expr *expr_fold(struct arena *arena, const struct expr *node);

/* Gives a node's replacement, or the node itself. */
typedef const struct expr *expr_rewrite_fn(const struct expr *node, void *data);
/* Rebuilds and folds @expr from its leaves upwards. @rewrite, which may be NULL, sees each node. */
const struct expr *expr_rewrite(struct arena *arena, const struct expr *expr,
				expr_rewrite_fn *rewrite, void *data);

/* An expression as base + offset. A constant has no base, and a link address is its own. */
struct sum {
	const struct expr *base;
	int64_t offset;
};

struct sum expr_as_sum(const struct expr *expr);

static inline const struct expr *expr_without_bits(const struct expr *expr)
{
	return expr->kind == EXPR_BITS ? expr->operands[0] : expr;
}

/*
 * Where an element past the end of a sequence is said to be. Unlike NULL, it stays unreadable
 * whatever member's offset is added to it.
 */
#define NO_ADDRESS (INT64_C(0x5e) << 56)

static inline bool is_no_address(uint64_t address)
{
	return address >> 56 == NO_ADDRESS >> 56;
}

static inline bool needs_call_start(const struct expr *leaf)
{
	return leaf->kind == EXPR_DURATION || leaf->kind == EXPR_CARRIED;
}

bool expr_contains(const struct expr *expr, enum expr_kind kind);
bool expr_equal(const struct expr *a, const struct expr *b);

/* What the value depends on. It is the same at another instruction if none of this has changed. */
struct expr_inputs {
	uint64_t registers; /* a bit for each DWARF number */
	bool has_other_register;
	bool reads_memory;
};

void expr_add_inputs(const struct expr *expr, struct expr_inputs *inputs);

/* In the notation at the top of this file. */
const char *expr_print(struct arena *arena, const struct expr *expr);
