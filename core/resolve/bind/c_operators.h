/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside bind/: C's operators, promotions and conversions, whatever the language probed. */
#pragma once

#include "resolve/bind/object.h"

/* A number or a pointer that has been read. */
struct operand {
	const struct type *type;
	struct number number; /* an integer has been promoted; a pointer is its address */
	/* Set for a Go interface, whose number says only whether it is nil. */
	const struct type *interface;
};

/* An array becomes a pointer, and a reference what it refers to. */
err_t read_operand(struct walk walk, struct operand *operand);
err_t take_address(struct walk walk, struct operand *pointer);
struct operand number_operand(struct arena *arena, struct number number);
struct operand literal_operand(const struct scope *scope, const struct term *literal);
struct walk operand_object(const struct scope *scope, const struct operand *operand);
/* For where more is asked of @operand than whether it is nil. */
err_t check_not_interface(const struct operand *operand);
/* @role is for the message: "an index". */
err_t check_integer(const struct operand *operand, const char *role);

/* Each of these leaves its result in the first operand. */
err_t apply_cast(const struct scope *scope, const struct type *type, struct operand *operand);
err_t apply_unary(const struct scope *scope, enum term_kind kind, struct operand *operand);
err_t apply_binary(const struct scope *scope, const struct term *term, struct operand *left,
		   struct operand right);
err_t apply_conditional(const struct scope *scope, struct operand *condition,
			struct operand if_true, struct operand if_false);
