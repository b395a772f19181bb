// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/generator.h"

static void write_submit(const struct generator *generator, struct function *code)
{
	const struct shared_state *shared = generator->shared;
	struct label lost = {};

	emit_address(code, R1, WORK, IN_WORKSPACE(header.comm));
	emit_set(code, R2, COMM_SIZE);
	emit_helper(code, BPF_FUNC_get_current_comm);
	emit_helper(code, BPF_FUNC_ktime_get_ns);
	emit_put(code, IN_WORKSPACE(header.time_ns), R0);
	emit_get(code, R3, IN_WORKSPACE(used));
	emit_jump_if_number(code, R3, BPF_JGT,
			    (int32_t)(workspace_size(shared) - IN_WORKSPACE(header)), &lost);
	emit_map(code, R1, shared->ring);
	emit_address(code, R2, WORK, IN_WORKSPACE(header));
	/* The reader polls, which spares each hit an interrupt. */
	emit_set(code, R4, BPF_RB_NO_WAKEUP);
	emit_helper(code, BPF_FUNC_ringbuf_output);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &lost);
	emit_return(code, 0);
	emit_label(code, &lost);
	emit_count(shared, code, IN_CONTROL(lost));
	emit_return(code, 0);
}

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
			emit_move(code, WORK, R1);
		}
		routines[i].write(generator, code);
	}
}

void emit_routine(const struct generator *generator, struct function *function,
		  enum routine routine)
{
	if (routines[routine].linkage == LINK_GLOBAL_ON_MEMORY)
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
