/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: what the debug information shows of one line, in one copy of its function. */
#pragma once

#include "resolve/place/outline.h"

struct owned_row {
	struct line_row row;
	const struct function_copy *owner;
};

struct owned_rows VEC(struct owned_row);

/* For gcc's marks, whose owner row_owner() can only guess. */
void correct_owner(const struct outline *outline, struct owned_row *owned);
/* @rows are the copy's. Of gcc's marks, those in @first_column are the line's first statement's. */
void add_clues_of_line(const struct outline *outline, const struct owned_rows *rows,
		       unsigned int first_column, struct construct *construct);
/* The doubts that only the line's surroundings show. */
unsigned int line_doubts(const struct outline *outline, const struct function_copy *owner,
			 const struct construct *construct, const struct starts *starts);
/* Whether the statement after the line may run less often than it. */
bool may_not_finish(const struct outline *outline, const struct construct *construct);
