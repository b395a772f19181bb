/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a calling convention puts arguments and results, at a function's entry and return. */
#pragma once

#include "model/location.h"
#include "program/arch/arch.h"

/* The @index'th integer argument, from 0: a register, a word of the stack, or missing. */
struct location abi_integer_argument(struct arena *arena, const struct arch *arch,
				     const struct convention *convention, uint64_t index);

/* How many argument registers a function passes over: i386 uses none if it is variadic. */
size_t abi_unused_registers(const struct arch *arch, const struct prototype *prototype);

/* One for each parameter. After one whose passing is not known, the rest are missing. */
struct location *abi_place_parameters(struct arena *arena, const struct arch *arch,
				      const struct prototype *prototype);
/* At the return. */
struct location abi_place_result(struct arena *arena, const struct arch *arch,
				 const struct prototype *prototype);
