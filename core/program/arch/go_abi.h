/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Go's register convention, ABIInternal. */
#pragma once

#include "model/location.h"
#include "program/arch/arch.h"

struct go_frame {
	struct location *parameters, *results; /* one for each, at the entry and at the return */
	uint64_t size; /* what the caller reserves for them, which the runtime's table states too */
	bool has_padding;
};

/* False if a type is not known well enough. */
bool go_place(struct arena *arena, const struct arch *arch, const struct prototype *prototype,
	      struct go_frame *frame);
