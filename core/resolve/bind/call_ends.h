/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: which end of a call a term is read at, and how the end gets what the start had. */
#pragma once

#include "resolve/bind/expressions.h"

/* The start of a call, while the values of its end are being bound. */
struct call_start {
	struct scope scope;
	struct values
		texts; /* its values, and then the strings that the end's condition compares */
	/* All that binding has asked for, by the numbers of EXPR_CARRIED. Not all of it is kept. */
	struct exprs wanted;
};

/* @start is the spot at which the call or the span starts. @term may be NULL. */
bool is_read_at_end(const struct spot *start, const struct term *term);
/* Divides a condition between the two ends. Either part may be NULL. */
void split_condition(struct arena *arena, const struct spot *start, const struct term *condition,
		     const struct term **at_start, const struct term **at_end);

/* The rest is for a scope that has a start. This stands for what @expr was worth there. */
const struct expr *carry(const struct scope *scope, const struct expr *expr);
/* Changes the location of a variable of the start into one that holds at the end. */
void carry_variable(const struct scope *scope, struct variable *variable);
/* As bind_operand(), at whichever end the term is to be read. */
err_t bind_operand_of_call(struct expression_binder *binder, const struct term *term,
			   struct operand *operand);
/* Renumbers what the end's @values carry from 0, and lists that as the start's expressions. */
err_t settle_carried(struct arena *arena, const struct call_start *start, struct values *values,
		     struct exprs *carried);
