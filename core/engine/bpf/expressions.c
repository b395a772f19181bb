// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each node leaves its result in r0. For "order->count * 2 > limit":
 *
 *	r0 = words[1]			limit
 *	temporaries[0] = r0
 *	r0 = words[0] + 8		the address
 *	r0 = read(r0, 4), or fail
 *	r0 *= 2
 *	r1 = r0, r0 = temporaries[0]
 *	r0 = r0 s< r1
 *
 * BPF's own operations differ from ours at the edges: a shift wraps its count, a division by 0
 * gives 0, and before Linux 6.6 there is no signed division. Those cases are written out.
 */
#include "engine/bpf/expressions.h"

void emit_read(struct emitter *emitter, size_t most, unsigned int flags)
{
	struct shared_state *shared = emitter->generator->shared;

	emit_set(emitter->code, R4, flags);
	emit_routine(emitter->generator, emitter->code, ROUTINE_READ);
	emitter->room += sizeof(struct read_header) + most + 7;
	shared->longest_read = MAXIMUM(shared->longest_read, most);
}

void emit_extent(struct emitter *emitter, const struct shape *shape, size_t most,
		 struct label *empty, struct label *failed)
{
	struct function *code = emitter->code;
	struct label clamped = {};

	if (shape->length)
		emit_expr(emitter, shape->length, failed);
	else
		emit_set(code, R0, INT64_MAX);
	emit_jump_if_number(code, R0, BPF_JSLT, 0, failed);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, empty);
	emit_move(code, R9, R0);
	emit_expr(emitter, shape->expr->operands[0], failed);
	emit_move(code, R2, R0);
	emit_set(code, R3, (int64_t)most);
	emit_jump_if(code, R3, BPF_JLE, R9, &clamped);
	emit_move(code, R3, R9);
	emit_label(code, &clamped);
}

static void emit_truth(struct function *code, int test)
{
	struct label known = {};

	emit_move(code, R2, R0);
	emit_set(code, R0, 1);
	emit_jump_if(code, R2, test, R1, &known);
	emit_set(code, R0, 0);
	emit_label(code, &known);
}

static void emit_shift(struct function *code, int op)
{
	struct label in_range = {};

	emit_jump_if_number(code, R1, BPF_JLE, 63, &in_range);
	emit_set(code, R1, 63);
	if (op != BPF_ARSH)
		emit_set(code, R0, 0);
	emit_label(code, &in_range);
	emit_op(code, op, R0, R1);
}

/* @sign is all ones to negate, and zero to do nothing. */
static void emit_negate_if(struct function *code, enum reg reg, enum reg sign)
{
	emit_op(code, BPF_XOR, reg, sign);
	emit_op(code, BPF_SUB, reg, sign);
}

static void emit_signed_division(struct function *code, int op)
{
	emit_move(code, R2, R0);
	emit_op_number(code, BPF_ARSH, R2, 63);
	emit_move(code, R3, R1);
	emit_op_number(code, BPF_ARSH, R3, 63);
	emit_negate_if(code, R0, R2);
	emit_negate_if(code, R1, R3);
	emit_op(code, op, R0, R1);
	if (op == BPF_DIV)
		emit_op(code, BPF_XOR, R2, R3);
	emit_negate_if(code, R0, R2);
}

/* The operands are in r0 and r1. */
static void emit_operator(const struct emitter *emitter, enum binary_op op, struct label *failed)
{
	static const int codes[] = {
		[OPERATOR_ADD] = BPF_ADD,
		[OPERATOR_SUBTRACT] = BPF_SUB,
		[OPERATOR_MULTIPLY] = BPF_MUL,
		[OPERATOR_AND] = BPF_AND,
		[OPERATOR_OR] = BPF_OR,
		[OPERATOR_XOR] = BPF_XOR,
		[OPERATOR_SHIFT_LEFT] = BPF_LSH,
		[OPERATOR_SHIFT_RIGHT] = BPF_RSH,
		[OPERATOR_SHIFT_RIGHT_SIGNED] = BPF_ARSH,
		[OPERATOR_DIVIDE] = BPF_DIV,
		[OPERATOR_DIVIDE_SIGNED] = BPF_DIV,
		[OPERATOR_REMAINDER] = BPF_MOD,
		[OPERATOR_REMAINDER_SIGNED] = BPF_MOD,
		[OPERATOR_EQUAL] = BPF_JEQ,
		[OPERATOR_LESS] = BPF_JLT,
		[OPERATOR_LESS_SIGNED] = BPF_JSLT,
	};
	struct function *code = emitter->code;

	if (!operator_is_defined(op, 0, 0))
		emit_jump_if_number(code, R1, BPF_JEQ, 0, failed);
	switch (op) {
	case OPERATOR_SHIFT_LEFT ... OPERATOR_SHIFT_RIGHT_SIGNED:
		return emit_shift(code, codes[op]);
	case OPERATOR_DIVIDE_SIGNED:
	case OPERATOR_REMAINDER_SIGNED:
		return emit_signed_division(code, codes[op]);
	case OPERATOR_EQUAL ... OPERATOR_LESS_SIGNED:
		return emit_truth(code, codes[op]);
	case OPERATOR_FLOAT_EQUAL:
	case OPERATOR_FLOAT_LESS:
		emit_move(code, R2, R1);
		emit_move(code, R1, R0);
		return emit_routine(emitter->generator, code,
				    op == OPERATOR_FLOAT_LESS ? ROUTINE_FLOAT_LESS
							      : ROUTINE_FLOAT_EQUAL);
	default:
		return emit_op(code, codes[op], R0, R1);
	}
}

/* The first operand is in r0 already. This puts the second in r1. */
static void emit_second_operand(struct emitter *emitter, const struct expr *second,
				struct label *failed)
{
	int waiting = IN_WORKSPACE(temporaries) + 8 * (int)emitter->temporaries;
	struct function *code = emitter->code;

	if (second->kind == EXPR_CONSTANT)
		return emit_set(code, R1, second->number);
	emit_put(code, waiting, R0);
	emitter->temporaries++;
	emit_expr(emitter, second, failed);
	emitter->temporaries--;
	emit_move(code, R1, R0);
	emit_get(code, R0, waiting);
}

static void emit_binary(struct emitter *emitter, const struct expr *expr, struct label *failed)
{
	uint64_t width = expr->operands[1]->number;
	struct function *code = emitter->code;

	if (expr->op == OPERATOR_RESIZE_FLOAT) {
		emit_move(code, R1, R0);
		emit_routine(emitter->generator, code, ROUTINE_WIDEN_FLOAT);
	} else if (expr->op != OPERATOR_SIGN_EXTEND) {
		emit_second_operand(emitter, expr->operands[1], failed);
		emit_operator(emitter, expr->op, failed);
	} else if (width && width < 64) {
		emit_op_number(code, BPF_LSH, R0, (int32_t)(64 - width));
		emit_op_number(code, BPF_ARSH, R0, (int32_t)(64 - width));
	}
}

static void emit_choice(struct emitter *emitter, const struct expr *expr, struct label *failed)
{
	struct label otherwise = {}, chosen = {};

	emit_jump_if_number(emitter->code, R0, BPF_JEQ, 0, &otherwise);
	emit_expr(emitter, expr->operands[1], failed);
	emit_jump(emitter->code, &chosen);
	emit_label(emitter->code, &otherwise);
	emit_expr(emitter, expr->operands[2], failed);
	emit_label(emitter->code, &chosen);
}

/* The first operand is in r0. */
static void emit_operation(struct emitter *emitter, const struct expr *expr, struct label *failed)
{
	struct function *code = emitter->code;

	switch (expr->kind) {
	case EXPR_LOAD:
		emit_move(code, R2, R0);
		emit_set(code, R3, expr->width / 8);
		emit_read(emitter, 8, expr->is_user ? READ_USER : 0);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, failed);
		emit_get(code, R0, IN_WORKSPACE(read.word));
		return emit_truncate(code, R0, expr->width);
	case EXPR_BITS:
		emit_op_number(code, BPF_RSH, R0, expr->shift);
		return emit_truncate(code, R0, expr->width);
	case EXPR_BYTE_SWAP:
		emit_byte_swap(code, R0);
		return emit_op_number(code, BPF_RSH, R0, 64 - expr->width);
	case EXPR_CONCAT:
		emit_truncate(code, R0, expr->width);
		emit_second_operand(emitter, expr->operands[1], failed);
		if (expr->width < 64) {
			emit_op_number(code, BPF_LSH, R1, expr->width);
			emit_op(code, BPF_OR, R0, R1);
		}
		return;
	case EXPR_CHOICE:
		return emit_choice(emitter, expr, failed);
	case EXPR_BINARY:
		return emit_binary(emitter, expr, failed);
	default:
		return emit_jump(code, failed);
	}
}

/* The name is not in memory that a read could reach, so it is put where one would have left it. */
static void emit_comm_as_text(struct emitter *emitter)
{
	struct function *code = emitter->code;
	struct label counted = {};

	emit_comm(code);
	emit_put_number(code, IN_WORKSPACE(read.start), offsetof(struct record_header, comm));
	emit_set(code, R4, 0);
	for (int size = 0; size < COMM_SIZE; size++) {
		emit_set(code, R3, size);
		emit_load(code, 1, R0, WORK, IN_WORKSPACE(header.comm) + size);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &counted);
	}
	emit_label(code, &counted);
}

void emit_text(struct emitter *emitter, const struct shape *shape, size_t most,
	       struct label *failed)
{
	struct function *code = emitter->code;
	struct label empty = {}, read = {};

	if (is_comm(shape))
		return emit_comm_as_text(emitter);
	emit_extent(emitter, shape, most, &empty, failed);
	emit_read(emitter, most, read_flags_of(shape));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, failed);
	emit_get(code, R3, IN_WORKSPACE(read.done));
	emit_move(code, R4, R9);
	emit_op(code, BPF_SUB, R4, R3);
	emit_get(code, R0, IN_WORKSPACE(read.has_ended));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &read);
	emit_op_number(code, BPF_SUB, R3, 1);
	emit_set(code, R4, 0);
	emit_jump(code, &read);
	emit_label(code, &empty);
	emit_set(code, R3, 0);
	emit_set(code, R4, 0);
	emit_label(code, &read);
}

/* Returns the index of its first step. That is never 0, which stands for no star. */
static size_t add_glob(const struct generator *generator, const struct glob *glob)
{
	struct glob *all = &generator->shared->glob_steps;
	size_t size = glob->count * sizeof(*glob->at);

	if (!all->count)
		vec_push(generator->arena, all, (struct glob_step){});
	for (size_t first = 1; first + glob->count <= all->count; first++)
		if (!memcmp(all->at + first, glob->at, size))
			return first;
	vec_each(step, glob)
		vec_push(generator->arena, all, *step);
	return all->count - glob->count;
}

static void emit_match(struct emitter *emitter, const struct expr *match, struct label *failed)
{
	const struct shape *shape = emitter->capture->all.values.at[match->index].shape;
	struct glob glob = glob_compile(emitter->generator->arena, match->text);
	/* Without a star, one byte more than the glob has settles it. */
	size_t most = vec_find(step, &glob, step->kind == GLOB_STAR)
			      ? shape->most
			      : MINIMUM(shape->most, glob.count);

	emit_text(emitter, shape, most, failed);
	emit_set(emitter->code, R2, (int64_t)add_glob(emitter->generator, &glob));
	emit_routine(emitter->generator, emitter->code, ROUTINE_MATCH);
	emit_jump_if_number(emitter->code, R0, BPF_JEQ, ANSWER_UNKNOWN, failed);
}

static void emit_word(const struct emitter *emitter, size_t index, struct label *failed)
{
	const struct exprs *words = &emitter->capture->words;
	struct function *code = emitter->code;

	if (is_uncertain_word(words->at[index])) {
		emit_get(code, R0, word_in_workspace(words->count));
		emit_op_number(code, BPF_RSH, R0, (int32_t)index);
		emit_jump_if_number(code, R0, BPF_JSET, 1, failed);
	}
	emit_get(code, R0, word_in_workspace(index));
}

void emit_expr(struct emitter *emitter, const struct expr *expr, struct label *failed)
{
	struct function *code = emitter->code;

	switch (expr->kind) {
	case EXPR_CONSTANT:
		return emit_set(code, R0, expr->number);
	case EXPR_RECORDED:
		return emit_word(emitter, expr->number, failed);
	case EXPR_PID:
		return emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.pid));
	case EXPR_TID:
		return emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.tid));
	case EXPR_ELEMENT:
		return emit_get(code, R0, IN_WORKSPACE(loops[emitter->loops - 1].element));
	case EXPR_VALUE:
		return emit_expr(emitter, emitter->capture->all.values.at[expr->index].shape->expr,
				 failed);
	case EXPR_MATCH:
		return emit_match(emitter, expr, failed);
	default:
		if (!expr->operands[0])
			return emit_jump(code, failed);
		emit_expr(emitter, expr->operands[0], failed);
		emit_operation(emitter, expr, failed);
	}
}
