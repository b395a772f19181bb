/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a function leaves, and whether the kernel's return probe would upset it. */
#pragma once

#include "program/code/body.h"

struct exits {
	struct addresses returns;
	/* Jumps to other functions, and conditional returns: no probe here sees the return. */
	struct VEC(const struct instruction *) unseen;
};

struct exits body_exits(const struct body *body);
/*
 * The kernel's return probe swaps the return address for its own. Whether this function, or one
 * that it ends by jumping to, reads that address.
 */
bool reads_return_address(struct program *program, vaddr_t entry);
/* @name may be NULL. */
bool is_known_to_read_return_address(const char *name);
