/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A made-up x86-64 process, in which every register and every byte of memory has a fixed value. */
#pragma once

#include <elf.h>

#include "model/interpreter.h"
#include "program/arch/arch.h"
#include "unit.h"

static inline const struct arch *x86_64(void)
{
	return arch_of_elf(EM_X86_64, 8);
}

static inline const struct expr *reg(const char *name)
{
	return register_expr(arena, x86_64(), arch_register_number(x86_64(), name));
}

static inline uint64_t scrambled(uint64_t number)
{
	number = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
	return number ^ number >> 29;
}

static inline uint64_t register_content(int number)
{
	return scrambled(number);
}

static inline uint64_t memory_content(uint64_t address, unsigned int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | (scrambled(address + size) & 0xff);
	return value;
}

#define LOAD_BIAS UINT64_C(0x7f0000000000)

static inline bool read_made_up_leaf(const struct expr *leaf, uint64_t *value, UNUSED void *data)
{
	*value = leaf->kind == EXPR_REGISTER ? register_content(leaf->reg.number)
					     : LOAD_BIAS + leaf->number;
	return leaf->kind == EXPR_REGISTER || leaf->kind == EXPR_LINK_ADDRESS;
}

/* Only the null pointer faults. */
static inline bool read_made_up_memory(const struct expr *load, uint64_t address, uint64_t *value,
				       UNUSED void *data)
{
	*value = memory_content(address, load->width / 8);
	return address;
}

static inline bool interpret(const struct expr *expr, uint64_t *value)
{
	static const struct hit_state state = { read_made_up_leaf, read_made_up_memory, NULL };

	return expr_interpret(expr, &state, value);
}
