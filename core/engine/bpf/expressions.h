/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the code that works an expression out. model/interpreter.c defines what it must give. */
#pragma once

#include "engine/bpf/generator.h"
#include "engine/bpf/lowering.h"

/* The writing of one function for one site. */
struct emitter {
	const struct generator *generator;
	struct function *code;
	const struct site_capture *capture;
	unsigned int temporaries, loops; /* how many are in use */
	size_t room;			 /* the most that the code so far adds to the record */
	bool is_keying;			 /* what is read is also added to the header's row */
};

/*
 * Leaves the number in r0, or goes to @failed if it has none. Whatever it reads is added to the
 * record. r8 and r9 are left alone.
 */
void emit_expr(struct emitter *emitter, const struct expr *expr, struct label *failed);
/* Calls ROUTINE_READ for the address in r2 and the size in r3, which is at most @most. */
void emit_read(struct emitter *emitter, size_t most, unsigned int flags);
/*
 * For text or a sequence: leaves its address in r2, and in r3 its length or @most if that is less.
 * Its full length is in r9.
 */
void emit_extent(struct emitter *emitter, const struct shape *shape, size_t most,
		 struct label *empty, struct label *failed);

/* Reads text. Leaves in r3 how many bytes were read, and in r4 whether there are more. */
void emit_text(struct emitter *emitter, const struct shape *shape, size_t most,
	       struct label *failed);

static inline unsigned int read_flags_of(const struct shape *shape)
{
	return (shape->expr->is_user ? READ_USER : 0) |
	       (shape->kind == SHAPE_C_STRING ? READ_STRING : 0);
}

static inline int word_in_workspace(size_t index)
{
	return IN_WORKSPACE(words) + 8 * (int)index;
}

static inline bool is_comm(const struct shape *shape)
{
	const struct expr *address = shape->expr->operands[0];

	return address->kind == EXPR_CONSTANT && (uint64_t)address->number == COMM_ADDRESS;
}
