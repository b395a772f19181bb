// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Every program does the same around its handlers:
 *
 *	1. It leaves at once if the trace is off, or the task is not of the audience.
 *	2. It finds which stop has fired.
 *	3. It borrows a workspace, and notes the task in it.
 *	4. It calls the stop's handler, and gives the workspace back.
 */
#include "engine/bpf/programs.h"

#include <unistd.h>

#include "engine/bpf/identity.h"
#include "engine/bpf/links.h"
#include "engine/bpf/maps.h"

#define TID R8
#define PID R9
#define STAND_IN_SLOT (-16)
#define COOKIE_SLOT (-24)
#define ADDRESS_SLOT (-32)
#define KEY_SLOT (-40)

#define MOST_TRIES 16
/* Threads have neighbouring ids, so one that finds its own place taken looks well away from it. */
#define TRY_STRIDE 37

static void emit_audience_test(const struct program_writer *writer, struct function *code,
			       struct label *outsider)
{
	emit_own_tid(writer->generator, code);
	emit_move(code, TID, R0);
	if (writer->family)
		emit_membership(writer->family, code, TID, outsider);
	if (writer->audience->cgroup)
		emit_cgroup_test(code, writer->audience->cgroup, outsider);
	emit_own_pid(writer->generator, code);
	emit_move(code, PID, R0);
	if (!writer->family)
		emit_jump_if_number(code, PID, BPF_JEQ, getpid(), outsider);
}

static void emit_stand_in(struct function *code)
{
	struct label is_busy = {};

	emit_helper(code, BPF_FUNC_get_current_pid_tgid);
	emit_truncate(code, R0, 32);
	emit_jump_if_number(code, R0, BPF_JNE, 0, &is_busy);
	emit_helper(code, BPF_FUNC_get_smp_processor_id);
	emit_op_number(code, BPF_XOR, R0, -1);
	emit_label(code, &is_busy);
	emit_store(code, 4, FRAME, STAND_IN_SLOT, R0);
}

/*
 * An event has no cookie for each site, and on Linux 6.1 no helper says where a uprobe is. But the
 * kernel leaves a note of it in the task for the event's own use, and BTF describes that.
 */
static void emit_uprobe_dispatch(const struct kernel_layout *layout, struct function *code)
{
	emit_helper(code, BPF_FUNC_get_current_task);
	emit_read_kernel(code, 8, layout->task_utask);
	emit_read_kernel(code, 8, layout->utask_vaddr);
}

/* At a return, that is the address of the function's entry. */
static void emit_probed_address(const struct program_writer *writer, const struct bundle *bundle,
				struct function *code)
{
	const struct kernel_layout *layout = writer->generator->shared->layout;
	const struct site *site = model_site(bundle);
	const struct arch *arch = site->arch;

	if (!site->is_return_probe) {
		emit_load(code, 8, R0, SAVED,
			  place_in_pt_regs(arch_register(arch, arch->program_counter).name));
		/* A kprobe on x86 sees the address after its breakpoint. */
		if (site->is_kernel && arch->elf_machine == EM_X86_64)
			emit_op_number(code, BPF_SUB, R0, 1);
	} else if (site->is_kernel || bundle->route == ROUTE_LINK) {
		emit_move(code, R1, SAVED);
		emit_helper(code, BPF_FUNC_get_func_ip);
	} else {
		emit_uprobe_dispatch(layout, code);
		emit_read_kernel(code, 8, layout->dispatch_bp_addr);
	}
}

static err_t make_table(struct arena *arena, const struct bundle *bundle, int *table)
{
	TRY(map_create(arena, (struct map_shape){ BPF_MAP_TYPE_HASH, 8, 8, bundle->keys.count, 0 },
		       table));
	vec_each(stop, &bundle->stops) {
		uint64_t keys[2], cookie = stop_cookie(bundle, *stop);

		for (size_t i = stop_keys(*stop, keys); i--;)
			TRY(map_put(*table, &keys[i], &cookie));
	}
	return NULL;
}

/* Leaves the stop's cookie in r0. */
static err_t emit_stop_search(const struct program_writer *writer, const struct bundle *bundle,
			      struct function *code, struct label *lost)
{
	const struct kernel_layout *layout = writer->generator->shared->layout;
	int table;

	if (bundle->route == ROUTE_LINK) {
		emit_move(code, R1, SAVED);
		emit_helper(code, BPF_FUNC_get_attach_cookie);
		return NULL;
	}
	if (bundle->stops.count == 1) {
		emit_set(code, R0, (int64_t)stop_cookie(bundle, bundle->stops.at[0]));
		return NULL;
	}
	TRY(make_table(writer->arena, bundle, &table));
	if (model_site(bundle)->is_kernel) {
		emit_probed_address(writer, bundle, code);
	} else {
		emit_uprobe_dispatch(layout, code);
		emit_read_kernel(code, 8, layout->dispatch_tu);
		emit_read_kernel(code, 8, layout->trace_uprobe_offset);
	}
	emit_store(code, 8, FRAME, KEY_SLOT, R0);
	emit_lookup(code, table, KEY_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, lost);
	emit_load(code, 8, R0, R0, 0);
	return NULL;
}

static void emit_borrowing(const struct shared_state *shared, struct function *code,
			   struct label *lost)
{
	struct label again = {};
	const enum reg tries = R6;

	emit_set(code, tries, 0);
	emit_label(code, &again);
	emit_jump_if_number(code, tries, BPF_JGE, MOST_TRIES * TRY_STRIDE, lost);
	emit_load(code, 4, R0, FRAME, STAND_IN_SLOT);
	emit_op(code, BPF_ADD, R0, tries);
	emit_op_number(code, BPF_AND, R0, (int32_t)shared->workspace_count - 1);
	emit_store(code, 4, FRAME, KEY_SLOT, R0);
	emit_op_number(code, BPF_ADD, tries, TRY_STRIDE);
	emit_lookup(code, shared->workspaces, KEY_SLOT);
	emit_jump_if_number(code, R0, BPF_JEQ, 0, lost);
	emit_set(code, R1, 1);
	emit_atomic(code, BPF_XCHG, R0, IN_WORKSPACE(is_taken), R1);
	emit_jump_if_number(code, R1, BPF_JNE, 0, &again);
	emit_move(code, WORK, R0);
}

/* A binary search over the handlers from @first up to @end, for the index in r0. */
static void emit_dispatch(const struct bundle *bundle, struct function *code, size_t first,
			  size_t end, struct label *handled)
{
	size_t middle = first + (end - first) / 2;
	struct label upper = {};

	if (end - first == 1) {
		emit_move(code, R1, WORK);
		emit_move(code, R2, SAVED);
		emit_call(code, bundle->handlers.at[first]);
		return emit_jump(code, handled);
	}
	emit_jump_if_number(code, R0, BPF_JGE, (int32_t)middle, &upper);
	emit_dispatch(bundle, code, first, middle, handled);
	emit_label(code, &upper);
	emit_dispatch(bundle, code, middle, end, handled);
}

static void emit_handling(const struct bundle *bundle, struct function *code)
{
	struct label handled = {};

	emit_store(code, 4, WORK, IN_WORKSPACE(header.tid), TID);
	emit_store(code, 4, WORK, IN_WORKSPACE(header.pid), PID);
	emit_load(code, 4, R0, FRAME, STAND_IN_SLOT);
	emit_store(code, 4, WORK, IN_WORKSPACE(header.stand_in), R0);
	emit_load(code, 8, R0, FRAME, ADDRESS_SLOT);
	emit_put(code, IN_WORKSPACE(site_address), R0);
	emit_load(code, 8, R0, FRAME, COOKIE_SLOT);
	emit_put(code, IN_WORKSPACE(first_site), R0);
	emit_op_number(code, BPF_RSH, R0, 32);
	emit_dispatch(bundle, code, 0, bundle->handlers.count, &handled);
	emit_label(code, &handled);
	emit_set(code, R1, 0);
	emit_atomic(code, BPF_XCHG, WORK, IN_WORKSPACE(is_taken), R1);
}

static bool is_site_address(const struct expr *word)
{
	return word->kind == EXPR_SITE_ADDRESS;
}

/* It gives 0, so that perf makes no sample of the hit, and a uprobe stays in place. */
static err_t write_program(const struct program_writer *writer, const struct bundle *bundle,
			   struct function *code)
{
	const struct shared_state *shared = writer->generator->shared;
	struct label done = {}, lost = {};

	emit_move(code, SAVED, R1);
	emit_map_value(code, R0, shared->control_map);
	emit_load(code, 8, R0, R0, IN_CONTROL(is_on));
	emit_jump_if_number(code, R0, BPF_JEQ, 0, &done);
	emit_audience_test(writer, code, &done);
	emit_stand_in(code);
	TRY(emit_stop_search(writer, bundle, code, &lost));
	emit_store(code, 8, FRAME, COOKIE_SLOT, R0);
	if (vec_find(stop, &bundle->stops, stop_has_word(*stop, is_site_address)))
		emit_probed_address(writer, bundle, code);
	emit_store(code, 8, FRAME, ADDRESS_SLOT, R0);
	emit_borrowing(shared, code, &lost);
	emit_handling(bundle, code);
	emit_label(code, &done);
	emit_return(code, 0);
	emit_label(code, &lost);
	emit_count(shared, code, IN_CONTROL(without_workspace));
	emit_return(code, 0);
	return NULL;
}

err_t load_bundle(const struct program_writer *writer, struct bundle *bundle)
{
	struct function *code = function_new(writer->generator->arena, "sdtprobe");
	bool is_kernel = model_site(bundle)->is_kernel;
	struct program_kind kind = { .type = BPF_PROG_TYPE_KPROBE,
				     .is_sleepable = !is_kernel,
				     .memory_size = workspace_size(writer->generator->shared) };

	if (bundle->route == ROUTE_LINK)
		kind.attach_type = is_kernel ? BPF_TRACE_KPROBE_MULTI : ATTACH_UPROBE_MULTI;
	TRY(write_program(writer, bundle, code));
	TRY(program_load(writer->context, code, &kind, &bundle->program));
	arena_own_fd(writer->arena, bundle->program);
	return NULL;
}
