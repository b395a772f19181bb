/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The working state of find_starts(), for use within program/starts/ only. A survey records what
 * each basic block holds of one construct, which blocks prove that it is being executed, and whose
 * the loops are. These are steps 1 and 2 of the primer in executions.c.
 *
 * Not every instruction of a construct is evidence that it runs, since the optimiser moves what has
 * no side effect. So each has a weight. For the line "if (a[i] > limit * 2)" in a loop:
 *
 *	A:	add %esi,%esi		WEIGHT_COMPUTING	hoisted out of the loop
 *	B:	cmp %esi,(%rdi)		WEIGHT_MOVE
 *		jle D			WEIGHT_CONTROL
 *	C:	call report		another line's
 *	D:	add $4,%rdi		another line's
 *		...
 *		jne B			another line's
 *
 * A block counts if its share weighs WEIGHT_STORE or more, as B's does. A lighter share counts only
 * if no such block lies on a path with it, so A's does not. The loop cannot be gone round without
 * the work of other lines in D. It is therefore not the construct's own, and each turn that B heads
 * is a new execution.
 */
#pragma once

#include "program/starts/executions.h"

/*
 * How surely an instruction runs just when the source says, from least to most. In code that is not
 * optimised nothing has moved, so all but padding and glue have the greatest weight.
 */
enum weight {
	WEIGHT_NONE,	  /* padding, or another construct's */
	WEIGHT_GLUE,	  /* a jump within the function, or code without a line */
	WEIGHT_MOVE,	  /* a move, comparison or stack access, redone wherever it is needed */
	WEIGHT_COMPUTING, /* arithmetic or a load, which may have been hoisted or sunk */
	WEIGHT_STORE,	  /* to memory that is not addressed by the stack pointer */
	WEIGHT_CONTROL,	  /* a call, a branch, a return or a mark */
};

/* One block's share of the construct. */
struct share {
	const struct block *block;
	struct clues clues;			   /* by address */
	enum weight weight;			   /* the greatest among the clues */
	bool has_start, has_sibling, has_fragment; /* a clue of that kind */
	bool counts;	     /* whoever passes it is executing the construct */
	bool heads_own_loop; /* a loop within the construct: all its turns are one execution */
	bool heads_turns;    /* it heads a loop around the construct: each turn is an execution */
	bool is_rotated;     /* it heads such a loop, but executions begin elsewhere in it */
	bool is_in_own_loop;
	uint8_t in, out; /* sets of enum progress, at the block's start and end */
};

struct survey {
	struct arena *arena;
	const struct construct *construct;
	const struct graph *graph;
	struct share *shares;		    /* by rank */
	struct VEC(struct share *) holding; /* the shares that have clues, by address */
	bool is_marked;			    /* some clue is a CLUE_START */
	struct starts starts;		    /* those found so far */
};

/* Sorts the clues, deals them out to the blocks, and decides on the loops and on what counts. */
struct survey survey_construct(struct arena *arena, struct construct *construct);

static inline struct share *share_of(const struct survey *survey, const struct block *block)
{
	return &survey->shares[block->rank];
}

static inline const struct origin *origin_of(const struct survey *survey,
					     const struct instruction *instruction)
{
	return &survey->construct->origins[instruction - survey->graph->body.instructions.at];
}

static inline const struct instruction *instruction_of(const struct survey *survey,
						       const struct clue *clue)
{
	return body_at(&survey->graph->body, clue->address);
}

enum weight instruction_weight(const struct survey *survey, const struct instruction *instruction);
enum weight clue_weight(const struct survey *survey, const struct clue *clue);
/* Whether @instruction, which is in the share's block, is one of the construct's. */
bool is_own(const struct share *share, const struct instruction *instruction);
/* The greatest weight among the block's instructions that are not the construct's. */
enum weight foreign_weight(const struct survey *survey, const struct block *block);
/*
 * Whether this is a back edge of a loop around the construct, after which a new
 * execution may begin.
 */
bool begins_turn(const struct survey *survey, const struct block *from, const struct block *to);

/*
 * A start at the block's first clue, passing over glue if the share has anything weightier. A block
 * without a clue of any weight gets it at its first instruction.
 */
struct start start_in(const struct survey *survey, const struct share *share);

static inline void add_start(struct survey *survey, struct start start)
{
	vec_push(survey->arena, &survey->starts.all, start);
}

/*
 * A set of blocks, as an array indexed by rank. The questions below are about a single execution,
 * so they follow no edge that begins a turn.
 */
typedef bool *block_set;

block_set empty_set(const struct survey *survey);
/* The blocks that follow a member of @set, by one edge or more. */
block_set following(const struct survey *survey, const bool *set);
/* The blocks that lead to a member of @set, by one edge or more. */
block_set preceding(const struct survey *survey, const bool *set);
/*
 * Whether every path from @block reaches a member of @set before the function returns or a new turn
 * begins. Paths that end in a call that never returns are ignored, but one must arrive.
 */
bool always_precedes(const struct survey *survey, const struct block *block, const bool *set);
