/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code that the loader stands between: IFUNC resolvers and PLT stubs. Nothing is ever run. */
#pragma once

#include "program/code/body.h"

/* Every function whose address the resolver can return. */
err_t ifunc_implementations(struct program *program, vaddr_t resolver, struct addresses *found);

struct plt_stub {
	vaddr_t address;
	const struct slot *slot;
};

struct plt_stubs VEC(struct plt_stub);

struct plt_stubs plt_stubs(struct program *program);
/* The slot that the stub at @address jumps through; NULL if it is no stub. */
const struct slot *stub_slot_at(struct program *program, vaddr_t address);
