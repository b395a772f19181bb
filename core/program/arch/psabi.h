/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside arch/: the rules of each C convention, and the steps that they are written in. */
#pragma once

#include "model/location.h"
#include "program/arch/arch.h"
#include "program/arch/layout.h"

#define UNKNOWN_PASSING "the calling convention does not show where it is passed"

/* What the values so far have used up. */
struct cursor {
	struct arena *arena;
	const struct arch *arch;
	const struct expr *registers[8]; /* the integer ones that are on offer */
	size_t register_count;
	size_t integers, floats; /* how many registers of each kind are taken */
	uint64_t stack;		 /* and how many bytes of the stack */
	bool is_variadic;
	const char *why_lost;	    /* nothing more can be placed */
	const char *why_stack_lost; /* only the integer registers are still counted */
};

enum returned {
	RETURNED_AS_PASSED, /* as a first argument would be, but in the result registers */
	RETURNED_IN_FLOATS,
	RETURNED_IN_MEMORY, /* at an address that the caller passes */
	RETURNED_SOMEHOW,
};

/* These are asked only about values whose layout is known, and that C++ copies as C does. */
struct psabi {
	struct location (*pass)(struct cursor *cursor, const struct layout *layout);
	enum returned (*returned)(const struct cursor *cursor, const struct layout *layout);
	bool result_address_apart;	/* it has a register of its own, and is not an argument */
	bool returns_result_address;	/* so it is still known when the function returns */
	uint64_t largest_struct_result; /* in registers */
};

extern const struct psabi psabi_x86_64, psabi_i386, psabi_arm64, psabi_arm, psabi_riscv64,
	psabi_ppc64le, psabi_s390x;

/* Gives up on this value and on all that follow. @why completes "cannot record x: ". */
struct location lose_track(struct cursor *cursor, const char *why);
struct location in_next_register(struct cursor *cursor);
struct location in_next_vector_register(struct cursor *cursor);
/* Most rules count these registers, but do not say which one it is. */
struct location in_vector_register(struct arena *arena);
struct location on_stack(struct cursor *cursor, uint64_t size, uint64_t alignment);
/* In as many registers as are left, and the rest on the stack. */
struct location in_words(struct cursor *cursor, uint64_t size);
/* The caller passes the address of a copy. */
struct location by_reference(struct cursor *cursor);

static inline size_t words_for(const struct cursor *cursor, uint64_t size)
{
	return round_up_to(size, cursor->arch->word_size) / cursor->arch->word_size;
}

static inline bool has_registers(const struct cursor *cursor, size_t count)
{
	return cursor->integers + count <= cursor->register_count;
}
