// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/words.h"

#include "engine/bpf/vector_registers.h"
#include "program/arch/arch.h"

#define KEY_SLOT (SPARE_SLOT - (int)sizeof(struct entry_key))
#define IN_KEY(member) (KEY_SLOT + (int)offsetof(struct entry_key, member))

/* The call's CFA is in r0. */
static void emit_entry_key(const struct shared_state *shared, struct function *code,
			   const struct expr *word)
{
	emit_store(code, 8, FRAME, IN_KEY(call), R0);
	emit_set(code, R0, word->number);
	emit_store(code, 8, FRAME, IN_KEY(function), R0);
	emit_map_value(code, R0, shared->control_map);
	emit_load(code, 8, R0, R0, IN_CONTROL(without_workspace));
	emit_store(code, 8, FRAME, IN_KEY(without_workspace), R0);
	emit_helper(code, BPF_FUNC_get_current_pid_tgid);
	emit_op_number(code, BPF_RSH, R0, 32);
	emit_store(code, 4, FRAME, IN_KEY(process), R0);
	emit_store_number(code, 4, FRAME, IN_KEY(reg), word->reg.number);
}

/* If it cannot be saved, what an earlier call left must not be taken for it. */
void emit_saving(const struct shared_state *shared, struct function *code, const struct arch *arch,
		 const struct expr *word)
{
	struct label saved = {};

	emit_load(code, 8, R0, SAVED,
		  place_in_pt_regs(arch_register(arch, arch->stack_pointer).name));
	emit_op_number(code, BPF_ADD, R0, arch->entry_frame_size);
	emit_entry_key(shared, code, word);
	emit_load(code, 8, R0, SAVED, place_in_pt_regs(word->reg.name));
	emit_store(code, 8, FRAME, SPARE_SLOT, R0);
	emit_map(code, R1, shared->entry_values);
	emit_address(code, R2, FRAME, KEY_SLOT);
	emit_address(code, R3, FRAME, SPARE_SLOT);
	emit_set(code, R4, BPF_ANY);
	emit_helper(code, BPF_FUNC_map_update_elem);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &saved);
	emit_map(code, R1, shared->entry_values);
	emit_address(code, R2, FRAME, KEY_SLOT);
	emit_helper(code, BPF_FUNC_map_delete_elem);
	emit_label(code, &saved);
}

static void emit_register(const struct emitter *emitter, const struct machine_register *reg,
			  struct label *lacking)
{
	struct function *code = emitter->code;

	if (reg->kind == REGISTER_GENERAL) {
		emit_load(code, 8, R0, SAVED, place_in_pt_regs(reg->name));
		/* Newer kernels keep other things above the selector. */
		if (equal(reg->name, "cs") || equal(reg->name, "ss"))
			emit_truncate(code, R0, 16);
		return;
	}
	emit_set(code, R2, readable_vector(reg));
	emit_routine(emitter->generator, code, ROUTINE_READ_VECTOR);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, lacking);
	emit_get(code, R0, IN_WORKSPACE(read.word));
}

static void emit_taking(struct emitter *emitter, const struct expr *word, struct label *lacking)
{
	const struct shared_state *shared = emitter->generator->shared;
	struct function *code = emitter->code;

	switch (word->kind) {
	case EXPR_REGISTER:
		return emit_register(emitter, &word->reg, lacking);
	case EXPR_THREAD_POINTER:
		emit_helper(code, BPF_FUNC_get_current_task);
		emit_read_kernel(code, 8, shared->layout->task_thread_pointer);
		return emit_jump_if_number(code, R0, BPF_JEQ, 0, lacking);
	case EXPR_PER_CPU_OFFSET:
		emit_helper(code, BPF_FUNC_get_smp_processor_id);
		emit_op_number(code, BPF_MUL, R0, 8);
		emit_set(code, R1, word->number);
		emit_op(code, BPF_ADD, R0, R1);
		return emit_read_kernel(code, 8, 0);
	case EXPR_ENTRY_VALUE:
		emit_expr(emitter, word->operands[0], lacking);
		emit_entry_key(shared, code, word);
		emit_lookup(code, shared->entry_values, KEY_SLOT);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, lacking);
		return emit_load(code, 8, R0, R0, 0);
	case EXPR_DURATION:
		return emit_get(code, R0, IN_WORKSPACE(header.duration_ns));
	case EXPR_CARRIED:
		emit_get(code, R0, IN_WORKSPACE(call.known));
		emit_op_number(code, BPF_AND, R0, 1 << word->number);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, lacking);
		return emit_get(code, R0, IN_WORKSPACE(call.carried) + 8 * (int)word->number);
	default:
		return emit_get(code, R0, IN_WORKSPACE(site_address));
	}
}

void emit_words(struct emitter *emitter, size_t first, size_t end)
{
	const struct exprs *words = &emitter->capture->words;
	struct function *code = emitter->code;

	for (size_t i = first; i < end; i++) {
		struct label lacking = {}, next = {};

		emit_taking(emitter, words->at[i], &lacking);
		emit_put(code, word_in_workspace(i), R0);
		if (!lacking.jumps.count)
			continue;
		emit_jump(code, &next);
		emit_label(code, &lacking);
		emit_get(code, R0, word_in_workspace(words->count));
		emit_set(code, R1, INT64_C(1) << i);
		emit_op(code, BPF_OR, R0, R1);
		emit_put(code, word_in_workspace(words->count), R0);
		emit_label(code, &next);
	}
}
