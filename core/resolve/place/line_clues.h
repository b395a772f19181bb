/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the debug information shows of one line, in one copy of its function. */
#pragma once

#include "resolve/place/outline.h"

/* A row with its owner: the copy of the function in whose text the row's line is written. */
struct owned_row {
	struct line_row row;
	const struct function_copy *owner;
};

struct owned_rows VEC(struct owned_row);

/* Improves on row_owner(), which can only guess whose one of gcc's marks is. */
void correct_owner(const struct outline *outline, struct owned_row *owned);
/*
 * Adds the line's clues to @construct. @rows are the line's rows in one owner. Only the marks in
 * @first_column, those of the line's first statement, are taken for starts.
 */
void add_clues_of_line(const struct outline *outline, const struct owned_rows *rows,
		       unsigned int first_column, struct construct *construct);
/* The doubts that find_starts() cannot raise, because it takes DWARF to see their causes. */
unsigned int line_doubts(const struct outline *outline, const struct function_copy *owner,
			 const struct construct *construct, const struct starts *starts);
/* Whether an execution of the line may fail to reach the statement after it. */
bool may_not_finish(const struct outline *outline, const struct construct *construct);
