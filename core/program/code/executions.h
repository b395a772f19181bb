/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Which places does every execution of a construct pass exactly once? A construct is a line, or
 * an inlined call, in one function's code. executions.c has the method.
 */
#pragma once

#include "program/code/graph.h"

/* Where in the source an instruction comes from. */
struct origin {
	const void *copy; /* of the innermost function, inlined or not */
	const char *path;
	unsigned int line; /* 0 if that is not known */
	unsigned int column;
};

enum clue_kind {
	CLUE_START,	  /* the compiler marks that an execution begins here */
	CLUE_INNER_MARK,  /* it marks a statement or a call within the construct */
	CLUE_SIBLING,	  /* a piece of another copy, which may be of the same execution */
	CLUE_FRAGMENT,	  /* the same, of a copy that is counted only if nothing else is */
	CLUE_INSTRUCTION, /* one of the construct's own */
};

struct clue {
	vaddr_t address;
	unsigned int view;
	enum clue_kind kind;
};

struct clues VEC(struct clue);

struct construct {
	const struct graph *graph;
	const struct origin *origins; /* one for each instruction of the graph */
	struct clues clues;	      /* in any order */
	const struct origin *line;    /* for a line, its copy and number; else NULL */
	bool is_optimised;
	bool may_be_unrolled;
	bool ignores_joins; /* a way into its middle is other code that shares its end, and no
			       execution */
};

struct start {
	vaddr_t address;
	unsigned int view;
	/*
	 * If not 0, the last instruction of a block that leads to the address. Only control that
	 * comes that way begins an execution, so the probe belongs there.
	 */
	vaddr_t approach;
	bool is_far;	    /* more instructions than the approach lie between */
	uint64_t clobbered; /* the registers that the construct may have written on the way here */
};

/* Why the hits at the starts may not be as many as the executions. */
enum doubt {
	DOUBT_BYPASSED = 1 << 0, /* a way into the construct has no instruction of its own */
	DOUBT_UNROLLED = 1 << 1, /* one pass through its code may be several executions */
	DOUBT_LOOPING = 1 << 2,	 /* a start is the head of the construct's own loop */
	DOUBT_MOVED = 1 << 3,	 /* all that is left of it may run when it does not */
	DOUBT_SHARED = 1 << 4,	 /* other code runs through a start */
	DOUBT_VANISHED = 1 << 5, /* other executions may have left no code */
};

struct starts {
	struct VEC(struct start) all;
	unsigned int doubts;
	size_t size;	 /* how many instructions do the construct's work */
	bool has_effect; /* one of those stores, calls or branches */
};

/* It sorts the clues. */
struct starts find_starts(struct arena *arena, struct construct *construct);
