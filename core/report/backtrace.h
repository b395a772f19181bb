/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a captured stack to the calls that it holds. */
#pragma once

#include "model/stack.h"
#include "report/symbolise.h"

/* An instruction that some stack has been found at. There is one of these for each, for good. */
struct code_place {
	struct target *target; /* NULL in the kernel, and where no file is known */
	uint64_t address;      /* within the instruction; a link address if there is a target */
	bool is_kernel;
	bool is_call;		  /* a return address points just past it */
	struct unwind_rule *rule; /* or NULL */
	/* Which process the engine last had its step for, and how often it has been met since. */
	uint64_t taught_space, untaught_meetings;
	/* The call there and those inlined in it, innermost first; see report/frames.h. */
	struct VEC(struct sdtprobe_frame) frames;
};

struct backtrace {
	struct VEC(struct code_place *) places; /* innermost first */
	bool is_cut;
};

/* Set the symboliser, and leave the rest zero. */
struct unwinder {
	struct symboliser *symboliser;
	struct map places; /* by a hash of the target and the address */
	struct map
		known; /* the program's part of each stack that the engine knows, by fingerprint */
};

/*
 * For the symboliser's task. It reads no symbols, so that it keeps up with the hits, and needs
 * nothing of the process afterwards. @stack may be NULL.
 */
struct backtrace unwind(struct arena *arena, struct unwinder *unwinder,
			const struct captured_stack *stack);
