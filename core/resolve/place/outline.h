/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The outline of an out-of-line function: its control-flow graph, with the line and the
 * inlined copy that each instruction comes from. It joins DWARF to program/starts/executions.h,
 * which knows none.
 */
#pragma once

#include "program/starts/executions.h"
#include "resolve/place/source.h"

/*
 * Checking gcc's marks means decoding each function that has one, and they are seldom wrong. For a
 * function that is inlined as widely as kmalloc(), that would take longer than all the rest. So
 * with more functions than this to decode, marks are trusted.
 */
#define MOST_CHECKED_FUNCTIONS 200

struct outline {
	struct arena *arena;
	struct target *target;
	const struct function_copy *function; /* NULL if DWARF has only the lines */
	struct graph graph;
	struct origin *origins;		/* one for each instruction of the graph */
	struct function_copies inlines; /* all that are inlined in it, outer ones first */
	struct line_rows rows;		/* by address */
	bool is_optimised;
	bool has_marks; /* gcc's, of where statements and inlined calls begin */
};

/*
 * False if the function's code cannot be decoded. The outline's contents belong to a cache, and
 * last only until the next call. What is made from it, such as clues, is allocated in @arena.
 */
bool outline_read(struct resolver *resolver, struct arena *arena, struct target *target,
		  const struct function_copy *function, struct outline *outline);
/*
 * For a function that DWARF does not describe, but for those of @rows that lie in its code. It is
 * assumed to be optimised.
 */
bool outline_read_undescribed(struct arena *arena, struct target *target, vaddr_t entry,
			      const struct line_rows *rows, struct outline *outline);

static inline const struct origin *outline_origin(const struct outline *outline,
						  const struct instruction *instruction)
{
	return &outline->origins[instruction - outline->graph.body.instructions.at];
}

/* A construct in this function that has no clues yet, set up for the habits of its compiler. */
struct construct outline_construct(const struct outline *outline);
void add_clue(const struct outline *outline, struct construct *construct, enum clue_kind kind,
	      vaddr_t address, unsigned int view);
/* Adds a clue for each instruction of @copy, which includes the copies that are inlined in it. */
void add_instructions_of_copy(const struct outline *outline, struct construct *construct,
			      const struct function_copy *copy);
/* The same, and an inner mark for the entry of each marked copy within it. */
void add_clues_of_copy(const struct outline *outline, struct construct *construct,
		       const struct function_copy *copy);
/* Whether the copy's entry is gcc's mark of where the call begins, and not just its first code. */
bool is_marked_copy(const struct function_copy *copy);
/*
 * Whether this is a merged copy: when LLVM merges code that several inlined calls have in common,
 * it describes that code as a copy of its own, called from line 0.
 */
bool is_merged_copy(const struct function_copy *copy);
/* At any depth. A copy is not inlined in itself, and @inner may be NULL. */
bool is_inlined_in(const struct function_copy *inner, const struct function_copy *outer);

/* The function's name for a message: without its scopes and template arguments. */
const char *brief_name(struct resolver *resolver, const struct function_copy *copy);
/* Adds a spot like @model for each start, and warns of the doubts. @what names the construct. */
void add_starts(struct resolver *resolver, const struct starts *starts, const struct spot *model,
		const char *what, struct spots *spots);
