// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A table in the kernel is keyed by a fingerprint of 64 bits, since a key may be of any size. It is
 * made from what will be shown, and not from the record: (n & 1) has two keys, whatever n is, and a
 * string has one wherever it lies. Those same reads make the record, so a string that another
 * thread is changing cannot have one text in the fingerprint and another in the table.
 *
 * It does no harm to tell equal keys apart, as report/ joins their rows. Two keys that differ get
 * one fingerprint only by chance, which a random seed keeps the traced program from arranging.
 */
#include "engine/bpf/keys.h"

#include "engine/bpf/limits.h"

#define FINGERPRINT IN_WORKSPACE(header.row)

void emit_key_start(struct emitter *emitter, bool is_continued)
{
	struct function *code = emitter->code;

	if (is_continued) {
		emit_get(code, R0, IN_WORKSPACE(call.fingerprint));
	} else {
		emit_map_value(code, R0, emitter->generator->shared->control_map);
		emit_load(code, 8, R0, R0, IN_CONTROL(seed));
	}
	emit_put(code, FINGERPRINT, R0);
	emit_load(code, 4, R0, WORK, IN_WORKSPACE(header.site));
	emit_op_number(code, BPF_AND, R0, SITE_NUMBER);
	emit_mix(code, FINGERPRINT);
}

/*
 * What could not be read counts as the fingerprint's own square, which no real value can foresee.
 */
static void emit_mix_unless_failed(struct function *code, struct label *failed)
{
	struct label known = {};

	if (failed->jumps.count) {
		emit_jump(code, &known);
		emit_label(code, failed);
		emit_get(code, R0, FINGERPRINT);
		emit_op(code, BPF_MUL, R0, R0);
		emit_label(code, &known);
	}
	emit_mix(code, FINGERPRINT);
}

void emit_number_key(struct emitter *emitter, const struct expr *expr, unsigned int bits)
{
	struct label failed = {};

	/* Equal operands give an equal result. */
	if (!is_computable_in_kernel(expr)) {
		expr_each_operand(operand, expr)
			emit_number_key(emitter, *operand, 64);
		return;
	}
	emit_expr(emitter, expr, &failed);
	emit_truncate(emitter->code, R0, bits);
	emit_mix_unless_failed(emitter->code, &failed);
}

void emit_scalar_key(struct emitter *emitter, const struct shape *shape)
{
	emit_number_key(emitter, shape->expr, shape->display.bits ?: 64);
	if (shape->high)
		emit_number_key(emitter, shape->high, 64);
	/* One address may be another function's in another process. */
	if (shows_a_function(&shape->display) && !emitter->capture->site->is_kernel)
		emit_number_key(emitter, &(struct expr){ .kind = EXPR_PID }, 64);
}

void emit_text_key(struct emitter *emitter, const struct shape *shape)
{
	struct function *code = emitter->code;
	struct arena *arena = code->arena;
	struct label failed = {}, whole = {};

	/* NULL is shown as such, and not as a fault. */
	if (shape->kind == SHAPE_C_STRING && !shape->length)
		emit_number_key(emitter,
				expr_binary(arena, OPERATOR_EQUAL, shape->expr->operands[0],
					    expr_constant(arena, 0)),
				64);
	emit_text(emitter, shape, shape->most, &failed);
	emit_move(code, R9, R3);
	emit_jump_if_number(code, R4, BPF_JEQ, 0, &whole);
	emit_op_number(code, BPF_XOR, R9, -1);
	emit_label(code, &whole);
	emit_move(code, R2, R3);
	emit_routine(emitter->generator, code, ROUTINE_MIX_TEXT);
	emit_move(code, R0, R9);
	emit_mix_unless_failed(code, &failed);
}

/* All lengths past the limit look alike. */
void emit_length_key(struct emitter *emitter, const struct shape *shape, size_t most)
{
	struct label failed = {}, known = {};
	struct function *code = emitter->code;

	if (!shape->length)
		return;
	emit_expr(emitter, shape->length, &failed);
	emit_jump_if_number(code, R0, BPF_JSLT, 0, &failed);
	emit_jump_if_number(code, R0, BPF_JLE, (int32_t)most, &known);
	emit_set(code, R0, (int64_t)most + 1);
	emit_label(code, &known);
	emit_mix_unless_failed(code, &failed);
}

/* The last word may run past the text, and on a little-endian machine that is its upper part. */
static const struct function *write_mix_word(const struct generator *generator)
{
	struct function *code = function_new(generator->arena, "mix_word");
	struct label whole = {}, beyond = {};

	emit_load(code, 8, WORK, R2, 0);
	emit_truncate(code, R1, 32);
	emit_op_number(code, BPF_MUL, R1, 8);
	emit_get(code, R3, IN_WORKSPACE(match.size));
	emit_op(code, BPF_SUB, R3, R1);
	emit_get(code, R2, IN_WORKSPACE(read.start));
	emit_op(code, BPF_ADD, R2, R1);
	emit_record_pointer(generator, code, R2, READ_PIECE, &beyond);
	emit_load(code, 8, R0, R2, 0);
	emit_jump_if_number(code, R3, BPF_JGE, 8, &whole);
	emit_op_number(code, BPF_MUL, R3, -8);
	emit_op_number(code, BPF_AND, R3, 63);
	emit_op(code, BPF_LSH, R0, R3);
	emit_label(code, &whole);
	emit_mix(code, FINGERPRINT);
	emit_return(code, 0);
	emit_label(code, &beyond);
	emit_return(code, 1);
	return code;
}

void write_mix_text(const struct generator *generator, struct function *code)
{
	emit_put(code, IN_WORKSPACE(match.size), R2);
	emit_address(code, R1, R2, 7);
	emit_op_number(code, BPF_RSH, R1, 3);
	emit_loop(code, write_mix_word(generator), WORK);
	emit_return(code, 0);
}
