/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All the instructions of one function, its cold parts included. */
#pragma once

#include "program/code/program.h"

struct addresses VEC(vaddr_t);

struct body {
	struct program *program;
	struct arena *arena;
	struct ranges ranges;			     /* the one around the given address first */
	struct VEC(struct instruction) instructions; /* by address */
	vaddr_t undecoded;			     /* where decoding first failed, or 0 */
	struct map jump_targets;
};

/* False if nothing says where the function around @address begins and ends. */
bool body_read(struct arena *arena, struct program *program, vaddr_t address,
	       const struct ranges *known, struct body *body);
/* The instruction that covers @address, or NULL. */
const struct instruction *body_at(const struct body *body, vaddr_t address);
bool body_jumps_to(const struct body *body, vaddr_t address);

/*
 * Whether the function's first block, having reached @address, has yet to fill
 * part of that memory.
 */
bool body_fills_later(const struct body *body, vaddr_t address, int base, int64_t offset,
		      uint64_t size);
/* Past Go's stack check, which runs again whenever the stack has grown. */
vaddr_t body_after_stack_check(const struct body *body, vaddr_t entry);
