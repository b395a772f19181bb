/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Recognises instructions that are duplicates of one operation in the source. For use
 * within program/starts/ only.
 */
#pragma once

#include "program/starts/survey.h"

/* Whether both do the same kind of thing, for the same line and column of the same copy. */
bool is_same_operation(const struct survey *survey, const struct instruction *a,
		       const struct instruction *b);
/*
 * The share's opener: the instruction whose duplicates show that an execution like the one that
 * begins in this block begins again. NULL if the share has no instruction of enough weight.
 */
const struct instruction *opener_of(const struct survey *survey, const struct share *share);
/* Whether one of the share's instructions is the same operation as @like. */
bool has_operation(const struct survey *survey, const struct share *share,
		   const struct instruction *like);
/* Whether the block holds several turns of a loop, one after the other or mixed. */
bool is_unrolled(const struct survey *survey, const struct share *share,
		 const struct instruction *opener);
