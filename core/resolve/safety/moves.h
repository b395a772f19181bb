/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Moves a probe to a nearby instruction that runs as often, and where its values are the same. That
 * gets it off an instruction that the kernel would mishandle, or off an address that is taken.
 */
#pragma once

#include "resolve/spot.h"

/* What must not change between the place that was asked for and the place that is used. */
struct needs {
	uint64_t registers; /* a bit for each DWARF number */
	bool memory;
	bool is_exact; /* the flags or the program counter are read, so no other place will do */
};

/* From every input of every value: "a + b" needs both registers. */
struct needs needs_of(const struct spot *spot, const struct values *values);
/* Whether the values may be different once @passed has run. */
bool instruction_disturbs(const struct instruction *passed, const struct needs *needs);

/* @instruction is the spot's. It moves only if the kernel would mishandle that one. */
err_t step_past_hazard(struct resolver *resolver, struct spot *spot, const struct needs *needs,
		       const struct instruction *instruction);
/* A cached site cannot move. */
err_t check_cached_instruction(struct resolver *resolver, const struct spot *spot,
			       const struct instruction *instruction);

/* What becomes of the values if the spot moves back to spot->start.approach. */
enum approach_effect {
	KEEPS_VALUES,	 /* the same expressions hold there */
	MOVES_REGISTERS, /* the values hold there, but may be in other places */
	CHANGES_VALUES,
};

enum approach_effect approach_effect(const struct spot *spot, const struct needs *needs);
/* An event can have an address only once. False if no instruction nearby is outside @taken. */
bool step_to_free_address(struct resolver *resolver, struct spot *spot, const struct needs *needs,
			  const struct map *taken);

MUST_CHECK err_t refuse_as_unsafe(struct resolver *resolver, const struct spot *spot,
				  const char *why);
