/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Assembles BPF functions in memory, and has the kernel load them as a program.
 *
 * As in C, r1 to r5 carry arguments and do not survive a call, r0 has the result, and r6 to r9 are
 * kept. Each function has a stack of its own, below FRAME.
 */
#pragma once

#include <linux/bpf.h>

#include "base/context.h"
#include "base/error.h"
#include "base/vec.h"

enum reg {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	FRAME
};

/* The verifier walks a local function again at each call, and a global one once, on its own. */
enum linkage {
	LINK_LOCAL,
	LINK_GLOBAL,	       /* it takes numbers */
	LINK_GLOBAL_ON_MEMORY, /* the same, after a pointer to struct program_kind's memory_size
				  bytes */
};

struct call_site {
	size_t at;
	const struct function *callee;
};

struct function {
	struct arena *arena;
	const char *name;
	enum linkage linkage;
	unsigned int arguments; /* of a global one */
	struct VEC(struct bpf_insn) code;
	struct VEC(struct call_site) call_sites;
	bool is_unreachable; /* the verifier rejects dead code, so until a label none is emitted */
	bool is_too_long;    /* for one of its jumps */
};

struct functions VEC(const struct function *);

/* Starts as zeroes. Jumps may come before or after it is placed. */
struct label {
	struct VEC(size_t) jumps;
	size_t at;
	bool is_placed;
};

struct function *function_new(struct arena *arena, const char *name);
bool function_equal(const struct function *a, const struct function *b);
/* Adds @function and all that it refers to, unless they are there already. */
void functions_add(struct arena *arena, struct functions *functions,
		   const struct function *function);

/* @op is BPF_ADD or the like, on 64 bits. */
void emit_op(struct function *function, int op, enum reg to, enum reg from);
void emit_op_number(struct function *function, int op, enum reg to, int32_t number);
void emit_move(struct function *function, enum reg to, enum reg from);
void emit_set(struct function *function, enum reg to, int64_t number);
void emit_address(struct function *function, enum reg to, enum reg base, int offset);
/* Keeps the low @width bits. */
void emit_truncate(struct function *function, enum reg reg, unsigned int width);
void emit_byte_swap(struct function *function, enum reg reg);

/* Sizes are in bytes. */
void emit_load(struct function *function, size_t size, enum reg to, enum reg base, int offset);
void emit_store(struct function *function, size_t size, enum reg base, int offset, enum reg from);
void emit_store_number(struct function *function, size_t size, enum reg base, int offset,
		       int32_t number);
/* @op is BPF_ADD or the like, with or without BPF_FETCH; or BPF_XCHG or BPF_CMPXCHG. On a word. */
void emit_atomic(struct function *function, int op, enum reg base, int offset, enum reg operand);

void emit_label(struct function *function, struct label *label);
void emit_jump(struct function *function, struct label *label);
/* @test is BPF_JEQ or the like. */
void emit_jump_if(struct function *function, enum reg left, int test, enum reg right,
		  struct label *label);
void emit_jump_if_number(struct function *function, enum reg left, int test, int32_t right,
			 struct label *label);

void emit_helper(struct function *function, enum bpf_func_id helper);
void emit_call(struct function *function, const struct function *callee);
/*
 * bpf_loop(), for r1 turns. The callback gets its index in r1, and in r2 a pointer to @kept's
 * value.
 */
void emit_loop(struct function *function, const struct function *callback, enum reg kept);
void emit_exit(struct function *function);
void emit_return(struct function *function, int32_t number);

void emit_map(struct function *function, enum reg to, int map);
/* The address of the one element of an array map. */
void emit_map_value(struct function *function, enum reg to, int map);
/* Leaves in r0 the value for the key that is at @key in the frame, or 0. */
void emit_lookup(struct function *function, int map, int key);
/* Replaces the kernel address in r0 by the number at @offset from it, or by 0 if that faults. */
void emit_read_kernel(struct function *function, size_t size, int offset);
/* Those that need the stack use only this slot of it. */
#define SPARE_SLOT (-8)
/*
 * From Linux 6.13, a function with a larger frame gets one stack for each CPU. A program's probe
 * can be preempted, and the next thread would then write over its variables.
 */
#define LOWEST_SLOT (-48)

struct program_kind {
	enum bpf_prog_type type;
	unsigned int attach_type, attach_btf_id;
	bool is_sleepable;
	size_t memory_size;
};

/* The descriptor is the caller's. If the verifier objects, its log is said as a detail. */
err_t program_load(const struct context *context, const struct function *main,
		   const struct program_kind *kind, int *fd);
