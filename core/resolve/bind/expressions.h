/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: what a C expression means at a spot. An error names its column. */
#pragma once

#include "resolve/bind/c_operators.h"

/* Fills in all of @value but its name. */
err_t bind_expression(const struct scope *scope, struct request request, struct value *value);
/* Only as far as the object that its term stands for. */
err_t bind_object(const struct scope *scope, struct request request, struct walk *walk);
/* For a sum or a histogram: an integer, as 64 bits. This sets only value->shape. */
err_t bind_quantity(const struct scope *scope, struct request request, struct value *value);
/* The N of :bytes(N), as a signed number of 64 bits. */
err_t bind_length(const struct scope *scope, const struct term *term, const struct expr **length);

/* The rest is for conditions.c and call_ends.c, which take part in the walk over the terms. */
struct expression_binder {
	const struct scope *scope;
	bool has_named_column; /* the innermost term that fails is the one to point at */
	/* In a condition: the values, to which the strings that it compares are added. */
	struct values *texts;
};

/* Parses the request again, if a name that was taken for a type is a variable. */
err_t settle_casts(const struct scope *scope, struct request *request);
err_t bind_term(struct expression_binder *binder, const struct term *term, struct walk *walk);
/* The same as the next, but at the scope's own spot even if that is the end of a call. */
err_t bind_operand_here(struct expression_binder *binder, const struct term *term,
			struct operand *operand);
err_t bind_operand(struct expression_binder *binder, const struct term *term,
		   struct operand *operand);
