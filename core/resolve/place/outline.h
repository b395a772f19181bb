/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: one function's control-flow graph, with what DWARF says of each instruction. */
#pragma once

#include "program/code/executions.h"
#include "resolve/place/source.h"

/*
 * gcc's marks are seldom wrong, and checking them means decoding each function that has one. For
 * kmalloc that would take longer than all the rest.
 */
#define MOST_CHECKED_FUNCTIONS 200

struct outline {
	struct arena *arena;
	struct target *target;
	const struct function_copy *function; /* NULL if DWARF has only the lines */
	struct graph graph;
	struct origin *origins;
	struct function_copies inlines;
	struct line_rows rows;
	bool is_optimised;
	bool has_marks; /* gcc's, of where statements and inlined calls begin */
};

/*
 * False if the function's code cannot be decoded. The outline lasts until the next call, and
 * @arena takes what is made from it.
 */
bool outline_read(struct resolver *resolver, struct arena *arena, struct target *target,
		  const struct function_copy *function, struct outline *outline);
/* For a function that only its symbol and some of @rows tell of. */
bool outline_read_undescribed(struct arena *arena, struct target *target, vaddr_t entry,
			      const struct line_rows *rows, struct outline *outline);

static inline const struct origin *outline_origin(const struct outline *outline,
						  const struct instruction *instruction)
{
	return &outline->origins[instruction - outline->graph.body.instructions.at];
}

struct construct outline_construct(const struct outline *outline);
void add_clue(const struct outline *outline, struct construct *construct, enum clue_kind kind,
	      vaddr_t address, unsigned int view);
void add_instructions_of_copy(const struct outline *outline, struct construct *construct,
			      const struct function_copy *copy);
/* Those, and the marked entries of the copies within it. */
void add_clues_of_copy(const struct outline *outline, struct construct *construct,
		       const struct function_copy *copy);
/* Whether the compiler's mark is where the copy is entered. */
bool is_marked_copy(const struct function_copy *copy);
/* LLVM gives the code that several calls share a copy of its own, called from line 0. */
bool is_merged_copy(const struct function_copy *copy);
bool is_inlined_in(const struct function_copy *inner, const struct function_copy *outer);

/* For a message: without its scopes and template arguments. */
const char *brief_name(struct resolver *resolver, const struct function_copy *copy);
/* Adds a spot like @model for each start, and warns of the doubts. @what names the construct. */
void add_starts(struct resolver *resolver, const struct starts *starts, const struct spot *model,
		const char *what, struct spots *spots);
