// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/generator.h"

void emit_comm(struct function *function)
{
	emit_address(function, R1, WORK, IN_WORKSPACE(header.comm));
	emit_set(function, R2, COMM_SIZE);
	emit_helper(function, BPF_FUNC_get_current_comm);
}

void emit_stamp(struct function *function)
{
	emit_helper(function, BPF_FUNC_ktime_get_ns);
	emit_put(function, IN_WORKSPACE(header.time_ns), R0);
}

void emit_record_flags(struct function *function, int op, int32_t flags)
{
	emit_load(function, 4, R1, WORK, IN_WORKSPACE(header.site));
	emit_op_number(function, op, R1, flags);
	emit_store(function, 4, WORK, IN_WORKSPACE(header.site), R1);
}

/* Each step can be undone, so with one fingerprint no two numbers give the same result. */
void emit_mix(struct function *function, int member)
{
	static const uint64_t factors[] = { 0xbf58476d1ce4e5b9, 0x94d049bb133111eb };
	static const int shifts[] = { 27, 31 };

	emit_get(function, R1, member);
	emit_op(function, BPF_XOR, R0, R1);
	for (size_t i = 0; i < ARRAY_SIZE(factors); i++) {
		emit_set(function, R1, (int64_t)factors[i]);
		emit_op(function, BPF_MUL, R0, R1);
		emit_move(function, R1, R0);
		emit_op_number(function, BPF_RSH, R1, shifts[i]);
		emit_op(function, BPF_XOR, R0, R1);
	}
	emit_put(function, member, R0);
}

static void write_submit(const struct generator *generator, struct function *code)
{
	const struct shared_state *shared = generator->shared;
	struct label lost = {};

	emit_comm(code);
	emit_get(code, R3, IN_WORKSPACE(used));
	emit_jump_if_number(code, R3, BPF_JGT,
			    (int32_t)(workspace_size(shared) - IN_WORKSPACE(header)), &lost);
	emit_address(code, R2, WORK, IN_WORKSPACE(header));
	emit_sending(shared, code, &lost);
}

void emit_sending(const struct shared_state *shared, struct function *code, struct label *lost)
{
	emit_map(code, R1, shared->ring);
	/* The reader polls, which spares each hit an interrupt. */
	emit_set(code, R4, BPF_RB_NO_WAKEUP);
	emit_helper(code, BPF_FUNC_ringbuf_output);
	emit_jump_if_number(code, R0, BPF_JNE, 0, lost);
	emit_return(code, 1);
	emit_label(code, lost);
	emit_return(code, 0);
}

void emit_submit(const struct generator *generator, struct function *function)
{
	struct label sent = {};

	emit_routine(generator, function, ROUTINE_SUBMIT);
	emit_jump_if_number(function, R0, BPF_JNE, 0, &sent);
	emit_count(generator->shared, function, IN_CONTROL(lost));
	emit_label(function, &sent);
}

/* Linux 6.1 takes no key of a map from the memory of a global function, so those are local. */
static const struct {
	const char *name;
	enum linkage linkage;
	unsigned int arguments;
	routine_fn *write;
} routines[ROUTINES] = {
	[ROUTINE_READ] = { "read_memory", LINK_GLOBAL_ON_MEMORY, 4, write_read },
	[ROUTINE_READ_PIECE] = { "read_piece", LINK_GLOBAL_ON_MEMORY, 1, write_read_piece },
	[ROUTINE_MATCH] = { "match", LINK_GLOBAL_ON_MEMORY, 4, write_match },
	[ROUTINE_SUBMIT] = { "submit", LINK_GLOBAL_ON_MEMORY, 1, write_submit },
	[ROUTINE_READ_VECTOR] = { "read_vector", LINK_GLOBAL_ON_MEMORY, 2, write_read_vector },
	[ROUTINE_OPEN_CALL] = { "open_call", LINK_LOCAL, 0, write_open_call },
	[ROUTINE_FIND_CALL] = { "find_call", LINK_LOCAL, 0, write_find_call },
	[ROUTINE_SUBMIT_START] = { "submit_start", LINK_LOCAL, 0, write_submit_start },
	[ROUTINE_CLOSE_CALL] = { "close_call", LINK_LOCAL, 0, write_close_call },
	[ROUTINE_IS_IN_TREE] = { "is_in_tree", LINK_LOCAL, 0, write_is_in_tree },
	[ROUTINE_OPEN_TREE] = { "open_tree", LINK_LOCAL, 0, write_open_tree },
	[ROUTINE_CLOSE_TREE] = { "close_tree", LINK_LOCAL, 0, write_close_tree },
	[ROUTINE_MIX_TEXT] = { "mix_text", LINK_GLOBAL_ON_MEMORY, 2, write_mix_text },
	[ROUTINE_COUNT] = { "count", LINK_LOCAL, 0, write_count },
	[ROUTINE_COUNT_END] = { "count_end", LINK_LOCAL, 0, write_count_end },
	[ROUTINE_CAPTURE_STACK] = { "capture_stack", LINK_LOCAL, 0, write_capture_stack },
	[ROUTINE_APPEND] = { "append", LINK_GLOBAL_ON_MEMORY, 4, write_append },
	[ROUTINE_APPEND_PENDING] = { "append_pending", LINK_GLOBAL_ON_MEMORY, 1,
				     write_append_pending },
	[ROUTINE_WALK_STACK] = { "walk_stack", LINK_GLOBAL_ON_MEMORY, 1, write_walk_stack },
	[ROUTINE_TRUE_RETURN] = { "true_return", LINK_GLOBAL_ON_MEMORY, 2, write_true_return },
	[ROUTINE_FLOAT_LESS] = { "float_less", LINK_GLOBAL, 2, write_float_less },
	[ROUTINE_FLOAT_EQUAL] = { "float_equal", LINK_GLOBAL, 2, write_float_equal },
	[ROUTINE_WIDEN_FLOAT] = { "widen_float", LINK_GLOBAL, 1, write_widen_float },
	[ROUTINE_ID_OF] = { "id_of", LINK_GLOBAL, 1, write_id_of },
};

struct generator *generator_new(struct arena *arena, struct shared_state *shared,
				bool is_for_kernel)
{
	struct generator *generator = arena_make(arena, struct generator, .arena = arena,
						 .shared = shared, .is_for_kernel = is_for_kernel);

	for (size_t i = 0; i < ROUTINES; i++)
		generator->routines[i] = (struct function){ .arena = arena,
							    .name = routines[i].name,
							    .linkage = routines[i].linkage,
							    .arguments = routines[i].arguments };
	return generator;
}

void write_routines(struct generator *generator)
{
	for (size_t i = 0; i < ROUTINES; i++) {
		struct function *code = &generator->routines[i];
		struct label has_workspace = {};

		/* The verifier assumes that a global function may be passed NULL. */
		if (code->linkage == LINK_GLOBAL_ON_MEMORY) {
			emit_jump_if_number(code, R1, BPF_JNE, 0, &has_workspace);
			emit_return(code, 0);
			emit_label(code, &has_workspace);
		}
		if (code->linkage != LINK_GLOBAL)
			emit_move(code, WORK, R1);
		routines[i].write(generator, code);
	}
}

void emit_routine(const struct generator *generator, struct function *function,
		  enum routine routine)
{
	if (routines[routine].linkage != LINK_GLOBAL)
		emit_move(function, R1, WORK);
	emit_call(function, &generator->routines[routine]);
}

void emit_count(const struct shared_state *shared, struct function *function, int counter)
{
	emit_map_value(function, R1, shared->control_map);
	emit_set(function, R2, 1);
	emit_atomic(function, BPF_ADD, R1, counter, R2);
}

/* No helper only yields. This one walks the page tables, and offers the CPU on its way. */
void emit_yield(const struct shared_state *shared, struct function *function)
{
	emit_helper(function, BPF_FUNC_get_current_task);
	emit_read_kernel(function, 8, shared->layout->task_mm);
	emit_read_kernel(function, 8, shared->layout->mm_arg_start);
	emit_helper(function, BPF_FUNC_get_current_task_btf);
	emit_move(function, R4, R0);
	emit_load(function, 8, R3, FRAME, SPARE_SLOT);
	emit_address(function, R1, FRAME, SPARE_SLOT);
	emit_set(function, R2, 1);
	emit_set(function, R5, 0);
	emit_helper(function, BPF_FUNC_copy_from_user_task);
}
