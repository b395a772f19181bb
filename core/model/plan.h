/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A plan is what resolve/ makes of a probe: where to stop, and what to capture there. It is the
 * same for every engine, and holds no text in the kernel's syntax.
 */
#pragma once

#include "model/call.h"
#include "model/probed_file.h"
#include "model/shape.h"
#include "model/storage.h"
#include "sdtprobe.h"

struct arch;

enum value_role {
	ROLE_SHOWN,
	ROLE_OPERAND, /* of the condition, or of what is carried */
	ROLE_RESULT,  /* of a call */
	ROLE_SUM,
	ROLE_SAMPLE, /* for a histogram */
	/* These are equal at a call's entry and return, and so pair the two: */
	ROLE_FRAME, /* the stack pointer */
	ROLE_FLOW,  /* the goroutine */
};

/*
 * One thing to capture at a site. A number, a C string or an array of numbers has an expression,
 * and anything else a shape. One with both is shown by its shape, and the expression is a field
 * that earlier releases gave it.
 */
struct value {
	const char *name;
	enum value_role role;
	unsigned int position; /* of its request, by which the values of a call's ends are merged */
	const struct expr *expr; /* of a string or an array: the load of its first element */
	struct storage storage;	 /* as it was asked for; an engine may need another for some bits */
	struct display display;
	const struct shape *shape;
	uint32_t max_bytes; /* of a C string, if the engine has to copy it as a stretch of memory */
	bool is_unasked;    /* nobody named it, so it must not be costly to capture */
};

struct values VEC(struct value);

/* The shape of a value that has only an expression. NULL if its type is one that no shape has. */
const struct shape *shape_of_plain_value(struct arena *arena, const struct value *value);

/* What follows if the kernel will not have a probe at some place. */
enum when_refused {
	FAIL_THE_ADD,
	SKIP_THE_EVENT, /* a wildcard found it */
	SKIP_THE_SITE,	/* it is one of several copies, or its event is shared */
};

/* An instruction of the kernel. It is counted from a symbol, since KASLR moves every address. */
struct kernel_place {
	const char *module; /* or NULL */
	const char *symbol;
	uint64_t offset;
};

/* One instruction to probe. */
struct site {
	struct probed_file *file;
	const struct arch *arch;
	struct machine machine;
	const char *point; /* for people: function+offset, or a marker */

	bool is_kernel;
	struct kernel_place kernel_place;
	/* In a program or a library: */
	vaddr_t address;
	struct file_offset offset, semaphore;
	bool is_at_fixed_address; /* the file is loaded where it was linked */

	bool is_return_probe; /* it fires when the function that is entered here returns */
	unsigned int popped;  /* off the stack by then, in bytes; known where calls are paired */
	bool shares_address;  /* with an earlier site of its event */
	enum when_refused when_refused;

	struct values values;
	struct strings left_out;      /* the names of the values that cannot be had here */
	const struct expr *condition; /* over the values, as in model/condition.h; or NULL */
	struct exprs carried;	      /* likewise: what the end of this call needs of its start */
	/* The entry of its function, if the values need what registers held there. Else NULL. */
	const struct site *entry;
};

typedef void expr_visit_fn(const struct expr *node, void *data);
/* Calls @visit for each node of each expression in @values, after the node's operands. */
void values_visit(const struct values *values, expr_visit_fn *visit, void *data);
bool values_contain(const struct values *values, enum expr_kind kind);
/* Whether any is an address of code, or holds one, and so needs symbols to be shown. */
bool values_show_a_function(const struct values *values);
/* Applies expr_rewrite() to all of the value's expressions. */
void value_rewrite(struct arena *arena, struct value *value, expr_rewrite_fn *rewrite, void *data);

static inline bool is_backtrace(const struct value *value)
{
	return value->shape && value->shape->kind == SHAPE_BACKTRACE;
}

struct sites VEC(struct site);

/* What the user thinks of as one event: all the sites of a function, a line or a marker. */
struct planned_event {
	const char *group;
	const char *subject;	/* the function or marker */
	const char *given_name; /* after NAME=, or NULL */
	unsigned int line;	/* of FUNCTION:LINE; else 0 */

	const char *probe;	  /* as it was typed */
	const char *asked_point;  /* its place; NULL if a wildcard found this */
	const char *asked_values; /* the rest of it, or NULL */

	enum sdtprobe_edge edge;
	/* Where calls are paired: the event at their entry, which may be this one. Else NULL. */
	const struct planned_event *entry;
	struct pair_rules rules;
	unsigned int maxactive;
	struct sites sites;
};

struct plan VEC(struct planned_event *);

static inline bool makes_table(enum sdtprobe_purpose purpose)
{
	return purpose == SDTPROBE_FOR_COUNTS || purpose == SDTPROBE_FOR_DURATIONS;
}

/* Whether the library pairs and counts the hits, and does not just deliver them. */
static inline bool is_question(enum sdtprobe_purpose purpose)
{
	return purpose >= SDTPROBE_FOR_CALLS;
}
