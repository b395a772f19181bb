/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All the instructions of one function, its cold parts included. */
#pragma once

#include "program/code/program.h"

struct addresses VEC(vaddr_t);

struct body {
	struct program *program;
	struct arena *arena;
	struct ranges ranges;			     /* the part that was asked for is first */
	struct VEC(struct instruction) instructions; /* by address */
	vaddr_t undecoded;			     /* where decoding first failed, or 0 */
	struct map jump_targets; /* the set of addresses that direct jumps lead to */
};

/*
 * Decodes the function around @address. @known has its parts if DWARF lists them, and may be NULL;
 * then a symbol or the unwind table must say where it begins and ends. False if nothing does. Bytes
 * that cannot be decoded are no failure, but set body->undecoded.
 */
bool body_read(struct arena *arena, struct program *program, vaddr_t address,
	       const struct ranges *known, struct body *body);
/* The instruction that covers @address, or NULL. */
const struct instruction *body_at(const struct body *body, vaddr_t address);
bool body_jumps_to(const struct body *body, vaddr_t address);

/*
 * Whether the function's first straight run of instructions, at @address or later, stores for the
 * first time to some of the @size bytes at @offset from the register @base. A parameter that DWARF
 * places there has then not arrived yet at @address.
 */
bool body_fills_later(const struct body *body, vaddr_t address, int base, int64_t offset,
		      uint64_t size);
/*
 * The address after the stack check that a Go function begins with, or @entry if it has none. Go
 * restarts the function after growing the stack, so a probe before that can be hit twice in a call.
 */
vaddr_t body_after_stack_check(const struct body *body, vaddr_t entry);
/*
 * False only if the body that body_read() would give for @entry and @known has no jump to @entry.
 * It decodes nothing.
 */
bool body_may_jump_to(struct program *program, vaddr_t entry, const struct ranges *known);
