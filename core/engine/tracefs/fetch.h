/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lowers an expression tree to a fetch argument, the kernel's text for what a probe records.
 *
 * The kernel can start from a register, a constant or a fixed address, follow a chain of loads at
 * constant offsets, and keep some bits of the last. That is all:
 *
 *	bits(load1(load8(%di + 16) + 8), 2, 3)		+8(+16(%di)):b3@2/8
 *	%di + 1						refused: it cannot add
 *
 * Whatever has another form is refused here, with the reason.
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

/* Fails if trace events cannot work out an expression of this form, at any site. */
err_t check_fetchable(const struct abilities *abilities, const struct context *context,
		      const struct capture *capture);
/* The same, but it also holds the value to the limits of the site and of the kernel. */
err_t lower_value(struct arena *arena, const struct abilities *abilities, const struct site *site,
		  const struct value *value, struct fetch *fetch);

const char *fetch_of_constant(struct arena *arena, int64_t number);
