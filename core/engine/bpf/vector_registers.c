// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The problem. A trap saves the general registers, but leaves the vector ones in the processor, and
 * BPF cannot read them there. The task has a copy in memory, but it is as old as the last context
 * switch.
 *
 * The method is to have a switch now. Each CPU has a real-time thread of ours that waits on a ring.
 * The program writes to its CPU's ring and yields, the thread preempts the task, and the kernel
 * saves the registers. From then until the task returns to user space, its copy is the truth. The
 * task's count of switches is the proof: if that has not moved, the value is unreadable.
 */
#include "engine/bpf/vector_registers.h"

#include <bpf/libbpf.h>
#include <errno.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "engine/bpf/maps.h"

#define MOST_YIELDS 16
/* In the XSAVE area. A clear bit in its header means that those registers are all zero. */
#define XMM_OFFSET 160
#define XMM_SIZE 16
#define XSAVE_HEADER 512
#define XSAVE_HAS_SSE 2

static bool saves_with_xsave(void)
{
#ifdef __x86_64__
	unsigned int unused, features = 0;

	return __get_cpuid(1, &unused, &unused, &features, &unused) && (features & bit_OSXSAVE);
#else
	return false;
#endif
}

int readable_vector(const struct machine_register *reg)
{
	const char *digits =
		reg->kind == REGISTER_VECTOR ? after_prefix(reg->name ?: "", "%xmm") : NULL;

	return digits && saves_with_xsave() ? (int)strtol(digits, NULL, 10) : -1;
}

static int ignore_record(UNUSED void *data, UNUSED void *record, UNUSED size_t size)
{
	return 0;
}

err_t start_wakers(struct arena *arena, struct shared_state *shared)
{
	int cpus = libbpf_num_possible_cpus(), ring;

	if (shared->layout->task_fpstate < 0 || shared->layout->fpstate_regs < 0)
		return fail(SDTPROBE_EKERNEL, "this kernel's BTF does not show where it saves the "
					      "vector registers");
	if (cpus < 0)
		return fail_errno("cannot count the CPUs");
	for (int cpu = 0; cpu < cpus; cpu++) {
		TRY(ring_create_with_listener(arena, cpu, ignore_record, NULL, &ring));
		if (!cpu)
			TRY(map_create(
				arena,
				(struct map_shape){ BPF_MAP_TYPE_ARRAY_OF_MAPS, 4, 4, cpus, ring },
				&shared->wakers));
		TRY(map_put(shared->wakers, &cpu, &ring));
	}
	return NULL;
}

static void emit_switch_count(const struct kernel_layout *layout, struct function *code,
			      enum reg to)
{
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_nivcsw);
	emit_move(code, to, R0);
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_nvcsw);
	emit_op(code, BPF_ADD, to, R0);
}

/* The program cannot change CPUs while it runs. */
static void emit_wake_up(const struct shared_state *shared, struct function *code,
			 struct label *failed)
{
	emit_helper(code, BPF_FUNC_get_smp_processor_id);
	emit_store(code, 4, FRAME, SPARE_SLOT, R0);
	emit_lookup(code, shared->wakers, SPARE_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, failed);
	emit_move(code, R1, R0);
	emit_address(code, R2, FRAME, SPARE_SLOT);
	emit_set(code, R3, 4);
	emit_set(code, R4, BPF_RB_FORCE_WAKEUP);
	emit_helper(code, BPF_FUNC_ringbuf_output);
}

/* A turn of the loop. It leaves workspace.vectors 0 unless the task has been switched out. */
static const struct function *write_attempt(const struct generator *generator)
{
	const struct kernel_layout *layout = generator->shared->layout;
	struct function *code = function_new(generator->arena, "await_switch");
	struct label again = {};

	emit_load(code, 8, WORK, R2, 0);
	emit_wake_up(generator->shared, code, &again);
	emit_yield(generator->shared, code);
	emit_switch_count(layout, code, R7);
	emit_get(code, R1, IN_WORKSPACE(read.word));
	emit_jump_if(code, R1, BPF_JEQ, R7, &again);
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_fpstate);
	emit_put(code, IN_WORKSPACE(vectors), R0);
	emit_return(code, 1);
	emit_label(code, &again);
	emit_return(code, 0);
	return code;
}

void write_read_vector(const struct generator *generator, struct function *code)
{
	const struct kernel_layout *layout = generator->shared->layout;
	struct label saved = {}, failed = {}, known = {};
	const enum reg number = R8, state = R9;

	emit_move(code, number, R2);
	emit_get(code, state, IN_WORKSPACE(vectors));
	emit_jump_if_number(code, state, BPF_JNE, 0, &saved);
	emit_switch_count(layout, code, R7);
	emit_put(code, IN_WORKSPACE(read.word), R7);
	emit_set(code, R1, MOST_YIELDS);
	emit_loop(code, write_attempt(generator), WORK);
	emit_get(code, state, IN_WORKSPACE(vectors));
	emit_jump_if_number(code, state, BPF_JEQ, 0, &failed);
	emit_label(code, &saved);
	emit_move(code, R0, state);
	emit_read_kernel(code, 8, layout->fpstate_regs + XSAVE_HEADER);
	emit_op_number(code, BPF_AND, R0, XSAVE_HAS_SSE);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &known);
	emit_move(code, R0, number);
	emit_op_number(code, BPF_MUL, R0, XMM_SIZE);
	emit_op(code, BPF_ADD, R0, state);
	emit_read_kernel(code, 8, layout->fpstate_regs + XMM_OFFSET);
	emit_label(code, &known);
	emit_put(code, IN_WORKSPACE(read.word), R0);
	emit_return(code, 1);
	emit_label(code, &failed);
	emit_return(code, 0);
}
