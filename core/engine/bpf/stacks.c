// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The problem. Without frame pointers, only a program's call frame information says where its
 * return addresses are. That is too large and too general for the kernel, so the registers and a
 * copy of the stack go to report/backtrace.c. But a copy costs several times as much as a hit, and
 * a hot function fills the ring with them at once.
 *
 * The method. Nearly every frame is of a simple kind: its CFA is sp or the frame pointer plus a
 * constant. For each address that it has unwound, report/ teaches the kernel that step. A later hit
 * follows the steps, reading one or two words of each frame, and makes a fingerprint of the return
 * addresses. If report/ has said that it knows that stack, the fingerprint is all that is recorded.
 * So each distinct stack is copied about twice. One with an unusual frame, as a signal's is, is
 * copied each time.
 *
 * A pending return probe has put the kernel's trampoline in the place of a return address. The true
 * ones are in a list in the task, which is recorded with the copy.
 */
#include "engine/bpf/stacks.h"

#include <bpf/bpf.h>

#include "engine/bpf/maps.h"

#define STACK(member) IN_WORKSPACE(stack.member)
#define IN_STEP(member) ((int)offsetof(struct unwind_step, member))
#define MOST_STEPS 65536
#define MOST_KNOWN_STACKS 65536
#define KEY_SLOT (-24)
/* While a part is being logged, this points to its struct read_header. */
#define PART R8

static bool is_x86(void)
{
	return place_in_pt_regs("ip") != NO_MEMBER;
}

static int saved(const char *on_x86, const char *on_arm64)
{
	return place_in_pt_regs(is_x86() ? on_x86 : on_arm64);
}

static int size_of_registers(void)
{
	return saved("ss", "pstate") + 8;
}

void emit_backtrace(struct emitter *emitter, const struct shape *shape)
{
	struct shared_state *shared = emitter->generator->shared;
	const struct site *site = emitter->capture->site;
	struct function *code = emitter->code;

	emit_move(code, R2, SAVED);
	emit_set(code, R3, shape->most);
	emit_set(code, R4, site->is_return_probe && !site->is_kernel);
	emit_routine(emitter->generator, code, ROUTINE_CAPTURE_STACK);
	emitter->room += 5 * sizeof(struct read_header) + sizeof(struct stack_facts) +
			 sizeof(uint64_t) * (MOST_KERNEL_FRAMES + MOST_SAVED_REGISTERS) +
			 MOST_PENDING_RETURNS * sizeof(struct pending_return) + shape->most;
	shared->longest_read = MAXIMUM(shared->longest_read, shape->most);
}

/* The made-up address is in r0. A part of up to READ_PIECE bytes can follow. */
static void emit_part_start(const struct generator *generator, struct function *code,
			    struct label *no_room)
{
	emit_get(code, PART, IN_WORKSPACE(used));
	emit_address(code, R1, PART, sizeof(struct read_header));
	emit_put(code, IN_WORKSPACE(read.start), R1);
	emit_record_pointer(generator, code, PART, 0, no_room);
	emit_store(code, 8, PART, offsetof(struct read_header, address), R0);
	emit_store_number(code, 4, PART, offsetof(struct read_header, unreadable), 0);
}

static void emit_part_end(struct function *code, enum reg size)
{
	emit_store(code, 4, PART, offsetof(struct read_header, size), size);
	emit_get(code, R1, IN_WORKSPACE(read.start));
	emit_op(code, BPF_ADD, R1, size);
	emit_put(code, IN_WORKSPACE(used), R1);
}

void write_append(const struct generator *generator, struct function *code)
{
	struct label done = {};

	emit_move(code, R0, R2);
	emit_move(code, R7, R4);
	emit_jump_if_number(code, R7, BPF_JGT, READ_PIECE, &done);
	emit_jump_if_number(code, R3, BPF_JGT, sizeof(struct workspace), &done);
	emit_op(code, BPF_ADD, R3, WORK);
	emit_part_start(generator, code, &done);
	emit_address(code, R1, PART, sizeof(struct read_header));
	emit_move(code, R2, R7);
	emit_helper(code, BPF_FUNC_probe_read_kernel);
	emit_part_end(code, R7);
	emit_label(code, &done);
	emit_return(code, 0);
}

static void emit_append(const struct generator *generator, struct function *code, uint64_t address,
			int member, int size)
{
	emit_set(code, R2, (int64_t)address);
	emit_set(code, R3, member);
	emit_set(code, R4, size);
	emit_routine(generator, code, ROUTINE_APPEND);
}

static void emit_first_pending(const struct kernel_layout *layout, struct function *code)
{
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_utask);
	emit_read_kernel(code, 8, layout->utask_return_instances);
}

static void emit_member_of(struct function *code, enum reg address, int offset)
{
	emit_move(code, R0, address);
	emit_read_kernel(code, 8, offset);
}

void write_append_pending(const struct generator *generator, struct function *code)
{
	const struct kernel_layout *layout = generator->shared->layout;
	const int first = sizeof(struct read_header), step = sizeof(struct pending_return);
	struct label listed = {}, done = {};
	const enum reg instance = R7, size = R9;

	emit_set(code, R0, (int64_t)PENDING_RETURNS_ADDRESS);
	emit_part_start(generator, code, &done);
	emit_first_pending(layout, code);
	for (int i = 0; i < MOST_PENDING_RETURNS; i++) {
		emit_set(code, size, (int64_t)i * step);
		emit_jump_if_number(code, R0, BPF_JEQ, 0, &listed);
		emit_move(code, instance, R0);
		emit_member_of(code, instance, layout->return_instance_stack);
		emit_store(code, 8, PART, first + i * step, R0);
		emit_member_of(code, instance, layout->return_instance_address);
		emit_store(code, 8, PART, first + i * step + 8, R0);
		emit_member_of(code, instance, layout->return_instance_next);
	}
	emit_set(code, size, (int64_t)MOST_PENDING_RETURNS * step);
	emit_label(code, &listed);
	emit_part_end(code, size);
	emit_label(code, &done);
	emit_return(code, 0);
}

/* As true_return() in report/backtrace.c. It gives 0 if there is none. */
void write_true_return(const struct generator *generator, struct function *code)
{
	const struct kernel_layout *layout = generator->shared->layout;
	const enum reg instance = R7, slot = R8, turns = R9;
	struct label again = {}, found = {}, none = {};

	emit_move(code, slot, R2);
	emit_set(code, turns, 0);
	emit_first_pending(layout, code);
	emit_label(code, &again);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &none);
	emit_move(code, instance, R0);
	emit_member_of(code, instance, layout->return_instance_stack);
	emit_jump_if(code, R0, BPF_JGE, slot, &found);
	emit_member_of(code, instance, layout->return_instance_next);
	emit_op_number(code, BPF_ADD, turns, 1);
	emit_jump_if_number(code, turns, BPF_JLT, MOST_PENDING_RETURNS, &again);
	emit_label(code, &none);
	emit_return(code, 0);
	emit_label(code, &found);
	emit_member_of(code, instance, layout->return_instance_address);
	emit_exit(code);
}

/* In a turn of the walk, these hold the step, the CFA, and where the return address was. */
#define STEP R7
#define CFA R8
#define SLOT R9

static void emit_signed_member(struct function *code, enum reg to, int member)
{
	emit_load(code, 4, to, STEP, member);
	emit_op_number(code, BPF_LSH, to, 32);
	emit_op_number(code, BPF_ARSH, to, 32);
}

/* Updates a register of the walk, if the step says that it is saved. Leaves its place in SLOT. */
static void emit_restoring(struct function *code, int offset, int member, struct label *lost)
{
	struct label unsaved = {};

	emit_move(code, SLOT, CFA);
	emit_signed_member(code, R1, offset);
	emit_jump_if_number(code, R1, BPF_JEQ, 0, &unsaved);
	emit_op(code, BPF_ADD, SLOT, R1);
	emit_address(code, R1, WORK, member);
	emit_set(code, R2, 8);
	emit_move(code, R3, SLOT);
	emit_helper(code, BPF_FUNC_probe_read_user);
	emit_jump_if_number(code, R0, BPF_JNE, 0, lost);
	emit_label(code, &unsaved);
}

static void emit_next_address(const struct generator *generator, struct function *code)
{
	struct label is_true = {};

	emit_get(code, R0, STACK(lr));
	if (!is_x86())
		emit_truncate(code, R0, RETURN_ADDRESS_BITS);
	emit_get(code, R1, STACK(facts.trampoline));
	emit_jump_if(code, R0, BPF_JNE, R1, &is_true);
	emit_move(code, R2, SLOT);
	emit_routine(generator, code, ROUTINE_TRUE_RETURN);
	emit_label(code, &is_true);
	emit_op_number(code, BPF_SUB, R0, 1);
	emit_put(code, STACK(address), R0);
}

static const struct function *write_walk_turn(const struct generator *generator)
{
	struct function *code = function_new(generator->arena, "walk_frame");
	struct label from_sp = {}, ended = {}, lost = {};

	emit_load(code, 8, WORK, R2, 0);
	emit_truncate(code, R1, 32);
	emit_op_number(code, BPF_ADD, R1, 1);
	emit_put(code, STACK(facts.walked), R1);
	emit_get(code, R0, STACK(facts.space));
	emit_store(code, 8, FRAME, KEY_SLOT + (int)offsetof(struct step_key, space), R0);
	emit_get(code, R0, STACK(address));
	emit_store(code, 8, FRAME, KEY_SLOT + (int)offsetof(struct step_key, address), R0);
	emit_mix(code, STACK(facts.fingerprint));
	emit_lookup(code, generator->shared->unwind_steps, KEY_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &lost);
	emit_move(code, STEP, R0);
	emit_load(code, 2, R0, STEP, IN_STEP(is_last));
	emit_jump_if_number(code, R0, BPF_JNE, 0, &ended);
	emit_get(code, CFA, STACK(sp));
	emit_load(code, 2, R0, STEP, IN_STEP(is_from_frame_pointer));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &from_sp);
	emit_get(code, CFA, STACK(fp));
	emit_label(code, &from_sp);
	emit_signed_member(code, R0, IN_STEP(cfa_offset));
	emit_op(code, BPF_ADD, CFA, R0);
	emit_put(code, STACK(sp), CFA);
	emit_move(code, R0, CFA);
	emit_get(code, R1, STACK(first_sp));
	emit_op(code, BPF_SUB, R0, R1);
	emit_get(code, R1, STACK(limit));
	emit_jump_if(code, R0, BPF_JGT, R1, &ended);
	emit_restoring(code, IN_STEP(frame_pointer), STACK(fp), &lost);
	emit_restoring(code, IN_STEP(return_address), STACK(lr), &lost);
	emit_next_address(generator, code);
	emit_return(code, 0);
	emit_label(code, &lost);
	emit_put_number(code, STACK(is_lost), 1);
	emit_label(code, &ended);
	emit_return(code, 1);
	return code;
}

/* Sets the facts' fingerprint, which is 0 if some step is not known. */
void write_walk_stack(const struct generator *generator, struct function *code)
{
	struct label walked = {};

	emit_put_number(code, STACK(is_lost), 0);
	emit_map_value(code, R0, generator->shared->control_map);
	emit_load(code, 8, R0, R0, IN_CONTROL(seed));
	emit_put(code, STACK(facts.fingerprint), R0);
	emit_get(code, R0, STACK(facts.space));
	emit_mix(code, STACK(facts.fingerprint));
	emit_set(code, R1, MOST_FRAMES);
	emit_loop(code, write_walk_turn(generator), WORK);
	emit_get(code, R0, STACK(is_lost));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &walked);
	emit_put_number(code, STACK(facts.fingerprint), 0);
	emit_put_number(code, IN_WORKSPACE(table.is_unkeyed), 1);
	emit_label(code, &walked);
	emit_return(code, 0);
}

/*
 * The kernel has an unwinder of its own. Afterwards SAVED is what the program had on entering it.
 */
static void emit_kernel_part(const struct generator *generator, struct function *code,
			     struct label *no_program)
{
	struct label counted = {};

	emit_set(code, R0, (int64_t)KERNEL_STACK_ADDRESS);
	emit_part_start(generator, code, no_program);
	emit_move(code, R1, SAVED);
	emit_address(code, R2, PART, sizeof(struct read_header));
	emit_set(code, R3, sizeof(uint64_t) * MOST_KERNEL_FRAMES);
	emit_set(code, R4, 0);
	emit_helper(code, BPF_FUNC_get_stack);
	emit_jump_if_number(code, R0, BPF_JSGE, 0, &counted);
	emit_set(code, R0, 0);
	emit_label(code, &counted);
	emit_part_end(code, R0);
	emit_move(code, R2, R0);
	emit_routine(generator, code, ROUTINE_MIX_TEXT);
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, generator->shared->layout->task_mm);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, no_program);
	emit_helper(code, BPF_FUNC_get_current_task_btf);
	emit_move(code, R1, R0);
	emit_helper(code, BPF_FUNC_task_pt_regs);
	emit_move(code, SAVED, R0);
}

/* Steps hold for one process, from one exec to the next. A pid alone may be used again. */
static void emit_space(const struct kernel_layout *layout, struct function *code)
{
	emit_helper(code, BPF_FUNC_get_current_pid_tgid);
	emit_op_number(code, BPF_RSH, R0, 32);
	emit_mix(code, STACK(facts.space));
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_self_exec_id);
	emit_mix(code, STACK(facts.space));
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_group_leader);
	emit_read_kernel(code, 8, layout->task_start_time);
	emit_mix(code, STACK(facts.space));
}

static void emit_copy_register(struct function *code, int member, int place)
{
	emit_get(code, R0, STACK(registers) + place);
	emit_put(code, member, R0);
}

static void emit_first_frame(const struct generator *generator, struct function *code,
			     enum reg is_after_call, struct label *no_program)
{
	const struct kernel_layout *layout = generator->shared->layout;

	emit_address(code, R1, WORK, STACK(registers));
	emit_set(code, R2, size_of_registers());
	emit_move(code, R3, SAVED);
	emit_helper(code, BPF_FUNC_probe_read_kernel);
	emit_get(code, R0, STACK(registers) + saved("ip", "pc"));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, no_program);
	emit_op(code, BPF_SUB, R0, is_after_call);
	emit_put(code, STACK(address), R0);
	emit_copy_register(code, STACK(sp), saved("sp", "sp"));
	emit_put(code, STACK(first_sp), R0);
	emit_copy_register(code, STACK(fp), saved("bp", "x29"));
	emit_copy_register(code, STACK(lr), saved("ip", "x30"));
	emit_put_number(code, STACK(facts.has_program), 1);
	emit_space(layout, code);
	if (!can_see_pending_returns(layout))
		return;
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_mm);
	emit_read_kernel(code, 8, layout->mm_xol_area);
	emit_read_kernel(code, 8, layout->xol_area_vaddr);
	emit_put(code, STACK(facts.trampoline), R0);
}

void write_capture_stack(const struct generator *generator, struct function *code)
{
	struct label done = {};

	emit_move(code, SAVED, R2);
	emit_put(code, STACK(limit), R3);
	emit_move(code, R9, R4);
	for (size_t at = 0; at < sizeof(struct stack_facts); at += 8)
		emit_put_number(code, STACK(facts) + (int)at, 0);
	if (generator->is_for_kernel)
		emit_kernel_part(generator, code, &done);
	emit_first_frame(generator, code, R9, &done);
	emit_routine(generator, code, ROUTINE_WALK_STACK);
	emit_get(code, R0, STACK(facts.fingerprint));
	emit_store(code, 8, FRAME, SPARE_SLOT, R0);
	emit_mix(code, IN_WORKSPACE(header.row));
	emit_lookup(code, generator->shared->known_stacks, SPARE_SLOT);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &done);
	if (can_see_pending_returns(generator->shared->layout))
		emit_routine(generator, code, ROUTINE_APPEND_PENDING);
	emit_append(generator, code, REGISTERS_ADDRESS, STACK(registers), size_of_registers());
	emit_get(code, R2, STACK(first_sp));
	emit_get(code, R3, STACK(limit));
	emit_set(code, R4, READ_USER);
	emit_routine(generator, code, ROUTINE_READ);
	emit_label(code, &done);
	emit_append(generator, code, STACK_FACTS_ADDRESS, STACK(facts), sizeof(struct stack_facts));
	emit_return(code, 0);
}

/* If a map will not take one of these, the stack is only copied again. */
static void learn_step(const struct stack_learner *learner, uint64_t space, uint64_t address,
		       const struct unwind_step *step)
{
	bpf_map_update_elem(((const struct kernel_learner *)learner)->shared->unwind_steps,
			    &(struct step_key){ space, address }, step, BPF_ANY);
}

static void learn_stack(const struct stack_learner *learner, uint64_t fingerprint)
{
	bpf_map_update_elem(((const struct kernel_learner *)learner)->shared->known_stacks,
			    &fingerprint, &(uint64_t){ 0 }, BPF_ANY);
}

err_t make_stack_maps(struct arena *arena, struct shared_state *shared,
		      struct kernel_learner *learner)
{
	*learner = (struct kernel_learner){ { learn_step, learn_stack }, shared };
	TRY(map_create(arena,
		       (struct map_shape){ BPF_MAP_TYPE_LRU_HASH, sizeof(struct step_key),
					   sizeof(struct unwind_step), MOST_STEPS, 0 },
		       &shared->unwind_steps));
	return map_create(arena,
			  (struct map_shape){ BPF_MAP_TYPE_HASH, 8, 8, MOST_KNOWN_STACKS, 0 },
			  &shared->known_stacks);
}

static struct bytes part_at(const struct logged_reads *reads, uint64_t address)
{
	const struct logged_read *read = vec_find(each, reads, each->address == address);

	return read ? read->bytes : (struct bytes){};
}

static uint64_t word_in(struct bytes bytes, size_t offset)
{
	struct reader reader = reader_at(bytes, offset, HOST_IS_BIG_ENDIAN);

	return read_number(&reader, 8);
}

static void decode_copy(struct arena *arena, const struct logged_reads *reads,
			struct captured_stack *stack)
{
	const struct logged_read *registers =
		vec_find(each, reads, each->address == REGISTERS_ADDRESS);
	struct bytes pending = part_at(reads, PENDING_RETURNS_ADDRESS);

	if (!registers || registers == vec_last(reads))
		return;
	stack->registers = registers->bytes;
	stack->memory = registers[1].bytes;
	stack->stack_pointer = registers[1].address;
	stack->address = word_in(stack->registers, saved("ip", "pc")) - stack->is_after_call;
	for (size_t at = 0; at < pending.size; at += sizeof(struct pending_return))
		vec_push(arena, &stack->pending,
			 (struct pending_return){ word_in(pending, at), word_in(pending, at + 8) });
}

const struct captured_stack *decode_stack(struct arena *arena, const struct site_capture *capture,
					  const struct logged_reads *reads,
					  const struct kernel_learner *learner)
{
	const struct site *site = capture->site;
	const struct value *value = vec_find(each, &site->values, is_backtrace(each));
	struct captured_stack *stack;
	struct stack_facts facts;
	struct bytes part;

	part = value ? part_at(reads, STACK_FACTS_ADDRESS) : (struct bytes){};
	if (part.size != sizeof(facts))
		return NULL;
	memcpy(&facts, part.at, sizeof(facts));
	stack = arena_make(arena, struct captured_stack, .has_program = facts.has_program,
			   .fingerprint = facts.fingerprint, .walked = facts.walked,
			   .place_of = place_in_pt_regs, .limit = value->shape->most,
			   .is_after_call = site->is_return_probe && !site->is_kernel,
			   .trampoline = facts.trampoline, .learner = &learner->learner,
			   .space = facts.space);
	part = part_at(reads, KERNEL_STACK_ADDRESS);
	for (size_t at = 0; at < part.size; at += 8)
		vec_push(arena, &stack->kernel, word_in(part, at));
	stack->is_kernel_cut = site->is_kernel && stack->kernel.count % MOST_KERNEL_FRAMES == 0;
	/* The first is the probe's own place, which a kprobe on x86 sees as one byte further on. */
	if (stack->kernel.count && !site->is_return_probe)
		stack->kernel.at[0] -= is_x86();
	stack->is_kernel_after_call = site->is_return_probe;
	decode_copy(arena, reads, stack);
	return stack;
}
