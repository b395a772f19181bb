/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the text after "if" to a condition, in the form that model/condition.h describes. */
#pragma once

#include "resolve/bind/expressions.h"

/*
 * Appends its operands to @values, which has the shown ones. They have no names yet. In the scope
 * of an event's fields, those are the operands. @term has been through expand_request().
 */
err_t bind_condition(const struct scope *scope, const struct term *term, struct values *values,
		     const struct expr **condition);
/* Each of the largest parts of *expr that compare no strings becomes an operand. */
err_t split_off_operands(struct arena *arena, const struct expr **expr, struct values *values);

/* These are for expressions.c. */
bool may_compare_texts(struct expression_binder *binder, const struct term *term);
err_t bind_text_comparison(struct expression_binder *binder, const struct term *term,
			   struct walk *walk);
err_t bind_field(const struct expression_binder *binder, const struct term *term,
		 struct walk *walk);
