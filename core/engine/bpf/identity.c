// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/identity.h"

/* The kernel's MAX_PID_NS_LEVEL. */
#define DEEPEST_NAMESPACE 32
#define DEEPEST_CGROUP 64

/*
 * A task has an id in each namespace from the first down to its own. The helper for this knows
 * only the last, and so would miss a container that runs within ours.
 */
void write_id_of(const struct generator *generator, struct function *code)
{
	const struct kernel_layout *layout = generator->shared->layout;
	struct label again = {}, found = {}, outside = {};
	const enum reg upid = R6, last = R7, level = R8;

	emit_address(code, upid, R1, layout->pid_numbers);
	emit_move(code, R0, R1);
	emit_read_kernel(code, 4, layout->pid_level);
	emit_move(code, last, R0);
	emit_set(code, level, 0);
	emit_label(code, &again);
	emit_op_number(code, BPF_ADD, level, 1);
	emit_jump_if_number(code, level, BPF_JGT, DEEPEST_NAMESPACE, &outside);
	emit_jump_if(code, level, BPF_JGT, last, &outside);
	emit_op_number(code, BPF_ADD, upid, layout->upid_size);
	emit_move(code, R0, upid);
	emit_read_kernel(code, 8, layout->upid_ns);
	emit_read_kernel(code, 4, layout->pid_namespace_inum);
	emit_set(code, R1, generator->shared->pid_namespace);
	emit_jump_if(code, R0, BPF_JEQ, R1, &found);
	emit_jump(code, &again);
	emit_label(code, &found);
	emit_move(code, R0, upid);
	emit_read_kernel(code, 4, layout->upid_nr);
	emit_exit(code);
	emit_label(code, &outside);
	emit_return(code, 0);
}

void emit_id_of_task(const struct generator *generator, struct function *code)
{
	const struct kernel_layout *layout = generator->shared->layout;

	if (!generator->shared->pid_namespace)
		return emit_read_kernel(code, 4, layout->task_pid);
	emit_read_kernel(code, 8, layout->task_thread_pid);
	emit_move(code, R1, R0);
	emit_routine(generator, code, ROUTINE_ID_OF);
}

void emit_own_tid(const struct generator *generator, struct function *code)
{
	if (generator->shared->pid_namespace) {
		emit_helper(code, BPF_FUNC_get_current_task);
		emit_id_of_task(generator, code);
	} else {
		emit_helper(code, BPF_FUNC_get_current_pid_tgid);
		emit_truncate(code, R0, 32);
	}
}

void emit_own_pid(const struct generator *generator, struct function *code)
{
	if (generator->shared->pid_namespace) {
		emit_helper(code, BPF_FUNC_get_current_task);
		emit_read_kernel(code, 8, generator->shared->layout->task_group_leader);
		emit_id_of_task(generator, code);
	} else {
		emit_helper(code, BPF_FUNC_get_current_pid_tgid);
		emit_op_number(code, BPF_RSH, R0, 32);
	}
}

/* A container cannot see how deep its cgroup is, so each level is tried. */
void emit_cgroup_test(struct function *code, uint64_t cgroup, struct label *outside)
{
	struct label again = {};
	const enum reg level = R6;

	emit_set(code, level, 0);
	emit_label(code, &again);
	emit_jump_if_number(code, level, BPF_JGT, DEEPEST_CGROUP, outside);
	emit_move(code, R1, level);
	emit_helper(code, BPF_FUNC_get_current_ancestor_cgroup_id);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, outside);
	emit_op_number(code, BPF_ADD, level, 1);
	emit_set(code, R1, (int64_t)cgroup);
	emit_jump_if(code, R0, BPF_JNE, R1, &again);
}
