/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: what one requested term means at a spot. These leave the value's name alone. */
#pragma once

#include "resolve/bind/object.h"

/* Applies the request's steps and type to @root, which stands for the root of its term. */
err_t bind_path(const struct scope *scope, const struct request *request,
		const struct variable *root, struct value *value);
/* Any term whose root is not a variable: the kernel's fetch syntax, $argN, $retval and $caller. */
err_t bind_raw_term(const struct scope *scope, const struct request *request, struct value *value);
/* The same terms as operands of an expression, where one without a type is an unsigned word. */
err_t bind_untyped_object(const struct scope *scope, const struct term *term, struct walk *walk);
/* Whether it is a register, or an argument or a result of which nothing gives the type. */
bool is_untyped_word(const struct scope *scope, const struct term *term);
/* In a question such a $retval gets a sign, which signed_result() gives to its @word. */
bool is_result_of_unknown_width(const struct scope *scope, const struct term *term);
struct number signed_result(const struct scope *scope, const struct expr *word);
/* A marker's operand, from 1. */
err_t find_operand(const struct scope *scope, uint64_t number, struct variable *operand);

/* Rewrites what depends on the target or on the kind of spot: link addresses, and $retval. */
err_t bind_to_target(const struct scope *scope, struct value *value);
