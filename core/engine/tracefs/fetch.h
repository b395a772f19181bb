/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lowers an expression tree to a fetch argument, the kernel's text for what a probe records.
 *
 * The kernel can start from a register, a constant or a fixed address, follow a chain of loads at
 * constant offsets, and keep some bits of the last. That is all:
 *
 *	bits(load1(load8(%di + 16) + 8), 2, 3)		+8(+16(%di)):b3@2/8
 *	%di + 1						not one fetch: it cannot add
 *
 * Any other expression can still be worked out afterwards, if each of its registers and loads is
 *one fetch. formulas.c arranges that. What is left is refused here, with the reason.
 */
#pragma once

#include "engine/tracefs/abilities.h"
#include "model/engine.h"

struct fetch {
	const char *text;	/* without its type */
	struct storage storage; /* the value's own, unless its bits need another */
	unsigned int nesting;	/* how many +OFFSET(...) are written around one another */
	bool uses_file_offset;	/* it has the form @+OFFSET */
	bool is_widenable;	/* it gives a whole register's worth, which any width can store */
};

/* Fails if an expression of this form cannot be had from trace events, at any site. */
err_t check_fetchable(const struct abilities *abilities, const struct context *context,
		      const struct capture *capture);
/* The same, for an expression within a shape. */
err_t check_computable(struct arena *arena, const struct expr *expr);
bool is_one_fetch(const struct expr *expr);
/* Fails unless it is one fetch, within the limits of the site and of the kernel. */
err_t lower_value(struct arena *arena, const struct abilities *abilities, const struct site *site,
		  const struct value *value, struct fetch *fetch);

/* For a load whose address has choices in it: the same load, at each address that it may have. */
struct exprs choices_spelt_out(struct arena *arena, const struct expr *expr);
/* Whether the kernel can tell a user address from its own without being told. */
bool has_one_address_space(const struct site *site);

/* A number that the thread has at the hit, which is recorded as it is. */
static inline bool is_recorded_word(const struct expr *expr)
{
	return expr->kind >= EXPR_REGISTER && expr->kind <= EXPR_SAVED_ARGUMENT;
}

/* An address that the kernel can read from, and never records. */
static inline bool is_static_base(const struct expr *expr)
{
	return expr->kind >= EXPR_LINK_ADDRESS && expr->kind <= EXPR_FILE_START;
}

const char *fetch_of_constant(struct arena *arena, int64_t number);
