/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside code/: instructions that are copies of one operation in the source. */
#pragma once

#include "program/code/survey.h"

bool is_same_operation(const struct survey *survey, const struct instruction *a,
		       const struct instruction *b);
/* The instruction by which an execution that begins in this block is known again, or NULL. */
const struct instruction *opener_of(const struct survey *survey, const struct share *share);
bool has_operation(const struct survey *survey, const struct share *share,
		   const struct instruction *like);
/* Whether the block holds several turns of a loop, one after the other or mixed. */
bool is_unrolled(const struct survey *survey, const struct share *share,
		 const struct instruction *opener);
