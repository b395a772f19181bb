/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Which places does every execution of a construct pass exactly once?
 *
 * A construct is a source line, or an inlined call, within the code of one out-of-line function.
 * The caller describes it by clues: addresses at which the debug information shows something of it.
 * The answer is a set of starts, places such that each execution passes exactly one, so that their
 * hits add up to the number of executions. Where no such set is found, the answer is a near one
 * with doubts, which say why its count may be off. executions.c has the method.
 */
#pragma once

#include "program/code/graph.h"

/* Where in the source an instruction comes from. */
struct origin {
	const void *copy; /* the innermost function copy, inlined or not; only compared */
	const char *path;
	unsigned int line; /* 0 if that is not known */
	unsigned int column;
};

/*
 * A mark is gcc's record of where a statement or an inlined call begins (see gcc_marks.c). Siblings
 * and fragments are about inlined calls, one of which may be spread over several copies of the
 * callee: they show where the other copies are, so that such a call is counted in only one.
 */
enum clue_kind {
	CLUE_START,	  /* a mark that says that an execution begins here */
	CLUE_INNER_MARK,  /* the mark of a statement or a call within the construct */
	CLUE_SIBLING,	  /* code or a mark of another copy, which is counted in its place */
	CLUE_FRAGMENT,	  /* code of another copy, which is counted only where it comes first */
	CLUE_INSTRUCTION, /* one of the construct's own instructions */
};

struct clue {
	vaddr_t address;
	unsigned int view; /* DWARF's order among the line-table rows at one address */
	enum clue_kind kind;
};

struct clues VEC(struct clue);

struct construct {
	const struct graph *graph;
	const struct origin *origins; /* one for each instruction of the graph */
	struct clues clues;	      /* in any order */
	const struct origin *line;    /* for a line, its copy and number; else NULL */
	bool is_optimised;	      /* if not, every instruction runs just when the source says */
	bool may_be_unrolled;	      /* look for several executions in one turn of a loop */
	/*
	 * Take a jump into the construct's middle for other code that shares its last instructions,
	 * and not for an execution.
	 */
	bool ignores_joins;
};

struct start {
	vaddr_t address;
	unsigned int view;
	/*
	 * If not 0, only control that comes to the address by one way begins an execution, as at
	 * the head of a loop that is part of the construct. The approach is the last instruction on
	 * that way that no other way passes, and the probe belongs there.
	 */
	vaddr_t approach;
	bool is_far;	    /* other instructions run between the approach and the address */
	uint64_t clobbered; /* a bit for each register that the construct may have written before */
};

/* Why the hits at the starts may not be as many as the executions. */
enum doubt {
	DOUBT_BYPASSED = 1 << 0, /* a way into the construct has no place for a probe */
	DOUBT_UNROLLED = 1 << 1, /* one pass through its code may be several executions */
	DOUBT_LOOPING = 1 << 2,	 /* a start is the head of the construct's own loop */
	/* The rest take DWARF to see, so it is the callers of find_starts() that raise them. */
	DOUBT_MOVED = 1 << 3,	 /* all that is left of it may run when it does not */
	DOUBT_SHARED = 1 << 4,	 /* other code runs through a start */
	DOUBT_VANISHED = 1 << 5, /* other executions may have left no code */
};

struct starts {
	struct VEC(struct start) all;
	unsigned int doubts; /* of enum doubt */
	size_t size;	     /* how many instructions do the construct's work */
	bool has_effect;     /* one of those stores, calls or branches */
};

/* Sorts the construct's clues as a side effect. There are no starts if no live code has a clue. */
struct starts find_starts(struct arena *arena, struct construct *construct);
