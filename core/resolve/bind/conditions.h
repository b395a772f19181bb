/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the text after "if" to a condition, in the form that model/condition.h describes. */
#pragma once

#include "resolve/bind/expressions.h"

/* Appends its operands to @values, which has the shown ones. They have no names yet. */
err_t bind_condition(const struct scope *scope, struct request request, struct values *values,
		     const struct expr **condition);
/*
 * For an event that exists, whose values are @fields. Of each, only the name and the display count,
 * and one with a shape is neither a number nor a string.
 */
err_t bind_event_condition(const struct context *context, const struct request *request,
			   const struct values *fields, const struct expr **condition);

/* These are for expressions.c. */
bool may_compare_texts(struct expression_binder *binder, const struct term *term);
err_t bind_text_comparison(struct expression_binder *binder, const struct term *term,
			   struct walk *walk);
err_t bind_field(const struct expression_binder *binder, const struct term *term,
		 struct walk *walk);
