/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the code through which the dynamic loader directs calls: IFUNC resolvers and PLT stubs.
 * Nothing is ever run.
 */
#pragma once

#include "program/code/body.h"

/*
 * Every function whose address the resolver at @resolver can return. Fails if its code shows none,
 * or if it may choose one in the vDSO.
 */
err_t ifunc_implementations(struct program *program, vaddr_t resolver, struct addresses *found);

struct plt_stub {
	vaddr_t address;
	const struct slot *slot; /* the one that it jumps through, which names the function */
};

struct plt_stubs VEC(struct plt_stub);

/* All stubs of the file's .plt sections that lead to a named symbol. */
struct plt_stubs plt_stubs(struct program *program);
/* The slot that the stub at @address jumps through; NULL if it is no stub. */
const struct slot *stub_slot_at(struct program *program, vaddr_t address);
