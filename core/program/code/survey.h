/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside code/: what each basic block holds of one construct, and whose the loops around it are. */
#pragma once

#include "program/code/executions.h"

/* How surely an instruction runs just when the source says. */
enum weight {
	WEIGHT_NONE,	  /* padding, or another construct's */
	WEIGHT_GLUE,	  /* a jump, or code without a line */
	WEIGHT_COPY,	  /* a move or comparison, which is made again wherever it is needed */
	WEIGHT_COMPUTING, /* it may have been hoisted or sunk */
	WEIGHT_STORE,
	WEIGHT_CONTROL, /* a call, a branch or a mark */
};

/* One block's share of the construct. */
struct share {
	const struct block *block;
	struct clues clues;
	enum weight weight; /* the greatest */
	bool has_start, has_sibling, has_fragment;
	bool counts;	     /* whoever passes it is executing the construct */
	bool heads_own_loop; /* all of whose turns are one execution */
	bool heads_turns;    /* of a loop around the construct, in which each turn is a new one */
	bool is_rotated;     /* it heads such a loop, but the turns begin elsewhere in it */
	bool is_in_own_loop;
	uint8_t in, out; /* see progress.h */
};

struct survey {
	struct arena *arena;
	const struct construct *construct;
	const struct graph *graph;
	struct share *shares;		    /* by rank */
	struct VEC(struct share *) holding; /* those with clues */
	bool is_marked;
	struct starts starts; /* those found so far */
};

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
bool is_own(const struct share *share, const struct instruction *instruction);
/* The greatest weight among the block's instructions that are not the construct's. */
enum weight foreign_weight(const struct survey *survey, const struct block *block);
/* Whether a new execution may begin by this edge, which goes round a loop around the construct. */
bool begins_turn(const struct survey *survey, const struct block *from, const struct block *to);

/* At the first of the construct's clues in the block. */
struct start start_in(const struct survey *survey, const struct share *share);

static inline void add_start(struct survey *survey, struct start start)
{
	vec_push(survey->arena, &survey->starts.all, start);
}

/* Sets of blocks, by rank. No path in them begins a turn. */
typedef bool *block_set;

block_set empty_set(const struct survey *survey);
/* The blocks that follow a member of @set, by one edge or more. */
block_set following(const struct survey *survey, const bool *set);
/* Those that lead to one. */
block_set preceding(const struct survey *survey, const bool *set);
/* Whether control goes on from @block to a member of @set, unless a call never returns. */
bool always_precedes(const struct survey *survey, const struct block *block, const bool *set);
