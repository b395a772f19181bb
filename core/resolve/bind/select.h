/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside value/: finding an object's bits within its location. */
#pragma once

#include "resolve/bind/object.h"

#define WHY_COMPUTED "it is computed from other values here, and probes cannot compute"
#define WHY_UNSTORED "it lives in the stack frame, which is not filled in yet at this place"

/* @width bits, @shift bits up in (fetch + addend). Without a fetch, the constant addend. */
struct selection {
	const struct fetch *fetch;
	int64_t addend;
	unsigned int shift, width;
	unsigned int container; /* how many bytes the fetch must read */
};

err_t select_bits(const struct walk *walk, unsigned int width, struct selection *selection);
/* The object in memory, as a FETCH_MEMORY. */
err_t select_memory(const struct walk *walk, const struct fetch **fetch);
err_t walk_dereference(struct walk *walk);

static inline bool operand_is_computed(const struct operand *operand)
{
	return operand->base && (operand->addend || operand->base->kind == FETCH_LINK_BASE);
}
