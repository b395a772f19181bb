// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/assembler.h"

#include <assert.h>
#include <string.h>

struct function *function_new(struct arena *arena, const char *name)
{
	return arena_make(arena, struct function, .arena = arena, .name = name);
}

bool function_equal(const struct function *a, const struct function *b)
{
	/* Routines have no code yet, but each has a name of its own. */
	if (a == b || a->linkage || b->linkage || strcmp(a->name, b->name) != 0)
		return a == b;
	return a->code.count == b->code.count &&
	       !memcmp(a->code.at, b->code.at, a->code.count * sizeof(*a->code.at)) &&
	       !vec_find(each, &a->call_sites,
			 !function_equal(each->callee,
					 b->call_sites.at[each - a->call_sites.at].callee));
}

void functions_add(struct arena *arena, struct functions *functions,
		   const struct function *function)
{
	if (vec_find(each, functions, *each == function))
		return;
	vec_push(arena, functions, function);
	vec_each(call, &function->call_sites)
		functions_add(arena, functions, call->callee);
}

static void emit(struct function *function, int code, enum reg to, int from, int offset,
		 int32_t number)
{
	if (!function->is_unreachable)
		vec_push(function->arena, &function->code,
			 (struct bpf_insn){ code, to, from, (int16_t)offset, number });
}

/* The one instruction that takes two slots. @meaning says what the number stands for. */
static void emit_wide(struct function *function, enum reg to, int meaning, uint64_t number)
{
	emit(function, BPF_LD | BPF_DW, to, meaning, 0, (int32_t)number);
	emit(function, 0, R0, R0, 0, (int32_t)(number >> 32));
}

void emit_op(struct function *function, int op, enum reg to, enum reg from)
{
	emit(function, BPF_ALU64 | op | BPF_X, to, from, 0, 0);
}

void emit_op_number(struct function *function, int op, enum reg to, int32_t number)
{
	emit(function, BPF_ALU64 | op, to, R0, 0, number);
}

void emit_move(struct function *function, enum reg to, enum reg from)
{
	emit_op(function, BPF_MOV, to, from);
}

void emit_set(struct function *function, enum reg to, int64_t number)
{
	if (number == (int32_t)number)
		emit_op_number(function, BPF_MOV, to, (int32_t)number);
	else
		emit_wide(function, to, 0, number);
}

void emit_address(struct function *function, enum reg to, enum reg base, int offset)
{
	emit_move(function, to, base);
	emit_op_number(function, BPF_ADD, to, offset);
}

void emit_truncate(struct function *function, enum reg reg, unsigned int width)
{
	if (width < 32) {
		emit_op_number(function, BPF_AND, reg, (int32_t)low_bits(UINT64_MAX, width));
	} else if (width < 64) {
		emit_op_number(function, BPF_LSH, reg, (int32_t)(64 - width));
		emit_op_number(function, BPF_RSH, reg, (int32_t)(64 - width));
	}
}

void emit_byte_swap(struct function *function, enum reg reg)
{
	emit(function, BPF_ALU | BPF_END | (HOST_IS_BIG_ENDIAN ? BPF_TO_LE : BPF_TO_BE), reg, R0, 0,
	     64);
}

static int width_code(size_t size)
{
	return size == 8 ? BPF_DW : size == 4 ? BPF_W : size == 2 ? BPF_H : BPF_B;
}

void emit_load(struct function *function, size_t size, enum reg to, enum reg base, int offset)
{
	emit(function, BPF_LDX | BPF_MEM | width_code(size), to, base, offset, 0);
}

void emit_store(struct function *function, size_t size, enum reg base, int offset, enum reg from)
{
	assert(base != FRAME || offset >= LOWEST_SLOT);
	emit(function, BPF_STX | BPF_MEM | width_code(size), base, from, offset, 0);
}

void emit_store_number(struct function *function, size_t size, enum reg base, int offset,
		       int32_t number)
{
	assert(base != FRAME || offset >= LOWEST_SLOT);
	emit(function, BPF_ST | BPF_MEM | width_code(size), base, R0, offset, number);
}

void emit_atomic(struct function *function, int op, enum reg base, int offset, enum reg operand)
{
	emit(function, BPF_STX | BPF_ATOMIC | BPF_DW, base, operand, offset, op);
}

static void aim(struct function *function, size_t jump, size_t target)
{
	int64_t distance = (int64_t)target - (int64_t)jump - 1;

	function->code.at[jump].off = (int16_t)distance;
	function->is_too_long |= distance != (int16_t)distance;
}

void emit_label(struct function *function, struct label *label)
{
	label->at = function->code.count;
	label->is_placed = true;
	function->is_unreachable &= !label->jumps.count;
	vec_each(jump, &label->jumps)
		aim(function, *jump, label->at);
}

static void emit_branch(struct function *function, int code, enum reg left, enum reg right,
			int32_t number, struct label *label)
{
	if (function->is_unreachable)
		return;
	emit(function, BPF_JMP | code, left, right, 0, number);
	if (label->is_placed)
		aim(function, function->code.count - 1, label->at);
	else
		vec_push(function->arena, &label->jumps, function->code.count - 1);
}

void emit_jump(struct function *function, struct label *label)
{
	emit_branch(function, BPF_JA, R0, R0, 0, label);
	function->is_unreachable = true;
}

void emit_jump_if(struct function *function, enum reg left, int test, enum reg right,
		  struct label *label)
{
	emit_branch(function, test | BPF_X, left, right, 0, label);
}

void emit_jump_if_number(struct function *function, enum reg left, int test, int32_t right,
			 struct label *label)
{
	emit_branch(function, test, left, R0, right, label);
}

void emit_helper(struct function *function, enum bpf_func_id helper)
{
	emit(function, BPF_JMP | BPF_CALL, R0, R0, 0, helper);
}

/* The next instruction's number becomes the distance to @callee, once the program is laid out. */
static void refer_to(struct function *function, const struct function *callee)
{
	if (!function->is_unreachable)
		vec_push(function->arena, &function->call_sites,
			 (struct call_site){ function->code.count, callee });
}

void emit_call(struct function *function, const struct function *callee)
{
	refer_to(function, callee);
	emit(function, BPF_JMP | BPF_CALL, R0, BPF_PSEUDO_CALL, 0, 0);
}

void emit_loop(struct function *function, const struct function *callback, enum reg kept)
{
	emit_store(function, 8, FRAME, SPARE_SLOT, kept);
	refer_to(function, callback);
	emit_wide(function, R2, BPF_PSEUDO_FUNC, 0);
	emit_address(function, R3, FRAME, SPARE_SLOT);
	emit_set(function, R4, 0);
	emit_helper(function, BPF_FUNC_loop);
}

void emit_exit(struct function *function)
{
	emit(function, BPF_JMP | BPF_EXIT, R0, R0, 0, 0);
	function->is_unreachable = true;
}

void emit_return(struct function *function, int32_t number)
{
	emit_set(function, R0, number);
	emit_exit(function);
}

void emit_map(struct function *function, enum reg to, int map)
{
	emit_wide(function, to, BPF_PSEUDO_MAP_FD, map);
}

void emit_map_value(struct function *function, enum reg to, int map)
{
	emit_wide(function, to, BPF_PSEUDO_MAP_VALUE, map);
}

void emit_lookup(struct function *function, int map, int key)
{
	emit_map(function, R1, map);
	emit_address(function, R2, FRAME, key);
	emit_helper(function, BPF_FUNC_map_lookup_elem);
}

void emit_read_kernel(struct function *function, size_t size, int offset)
{
	emit_address(function, R3, R0, offset);
	emit_store_number(function, 8, FRAME, SPARE_SLOT, 0);
	emit_address(function, R1, FRAME, SPARE_SLOT);
	emit_set(function, R2, (int64_t)size);
	emit_helper(function, BPF_FUNC_probe_read_kernel);
	emit_load(function, size, R0, FRAME, SPARE_SLOT);
}
