/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Where a function leaves, and whether the kernel's return probe would upset it. Where it would,
 * ordinary probes on the function's return instructions may do instead.
 */
#pragma once

#include "program/code/body.h"

struct exits {
	struct addresses returns; /* of its unconditional return instructions */
	/*
	 * The exits at which a probe would not see the function return: jumps to other functions
	 * (tail calls), and conditional returns.
	 */
	struct VEC(const struct instruction *) unseen;
};

struct exits body_exits(const struct body *body);
/*
 * Whether the function at @entry, or one that it ends by jumping to, reads its own return address.
 * The kernel's return probe replaces that with the address of a trampoline, which would mislead
 * such a function.
 */
bool reads_return_address(struct program *program, vaddr_t entry);
/*
 * Whether @name, which may be NULL, is that of a runtime function that depends on its return
 * address, such as setjmp() or dlopen(). Leading underscores are ignored.
 */
bool is_known_to_read_return_address(const char *name);
