// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/kernel_layout.h"

#include <bpf/btf.h>

#include "base/text.h"
#include "program/disk_cache.h"
#include "program/kernel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* The order of struct pt_regs is part of each architecture's ABI. */
#if defined(__x86_64__) && !defined(__ILP32__)
#define SAVED_REGISTERS \
	"r15 r14 r13 r12 bp bx r11 r10 r9 r8 ax cx dx si di orig_ax ip cs flags sp ss"
#define THREAD_POINTER "thread.fsbase"
#elif defined(__aarch64__) && !HOST_IS_BIG_ENDIAN
#define SAVED_REGISTERS                                                                          \
	"x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 " \
	"x24 x25 x26 x27 x28 x29 x30 sp pc pstate"
#define THREAD_POINTER "thread.uw.tp_value"
#else
#define SAVED_REGISTERS ""
#define THREAD_POINTER ""
#endif

bool is_known_machine(void)
{
	return *SAVED_REGISTERS;
}

int place_in_pt_regs(const char *name)
{
	const char *list = SAVED_REGISTERS;

	name = equal(name, "lr") ? "x30" : name;
	for (int offset = 0; *list; offset += 8) {
		size_t length = strcspn(list, " ");

		if (length == strlen(name) && after_prefix(list, name))
			return offset;
		list += length + !!list[length];
	}
	return NO_MEMBER;
}

enum wanted_struct {
	TASK,
	MM,
	PID,
	UPID,
	PID_NAMESPACE,
	UTASK,
	DISPATCH,
	TRACE_UPROBE,
	FPU,
	FPSTATE,
	XOL_AREA,
	RETURN_INSTANCE,
	WANTED_STRUCTS
};

struct found_types {
	const struct btf *btf;
	const struct btf_type *structs[WANTED_STRUCTS];
	unsigned int mmap_hook;
};

/* btf__find_by_name_kind() walks all the types, so this makes one walk for them all. */
static struct found_types find_types(const struct btf *btf)
{
	static const char *const names[WANTED_STRUCTS] = { "task_struct",
							   "mm_struct",
							   "pid",
							   "upid",
							   "pid_namespace",
							   "uprobe_task",
							   "uprobe_dispatch_data",
							   "trace_uprobe",
							   "fpu",
							   "fpstate",
							   "xol_area",
							   "return_instance" };
	struct found_types found = { .btf = btf };

	for (uint32_t id = 1, count = btf__type_cnt(btf); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf_is_struct(type) || btf_is_func(type)
					   ? btf__name_by_offset(btf, type->name_off)
					   : NULL;

		if (name && btf_is_func(type) && *name == 'b' && equal(name, "bpf_lsm_mmap_file"))
			found.mmap_hook = id;
		for (size_t i = 0; name && btf_is_struct(type) && i < WANTED_STRUCTS; i++)
			if (*name == *names[i] && equal(name, names[i]) && !found.structs[i])
				found.structs[i] = type;
	}
	return found;
}

/* @path is members joined by dots. As in C, those of an anonymous member count as its holder's. */
static int offset_of(const struct btf *btf, const struct btf_type *type, const char *path)
{
	size_t length = strcspn(path, ".");

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *name = btf__name_by_offset(btf, member->name_off) ?: "";
		bool is_named = strlen(name) == length && after_prefix(path, name);
		int inner = is_named && !path[length] ? 0 : NO_MEMBER;

		if (!*name || (is_named && path[length]))
			inner = offset_of(
				btf, btf__type_by_id(btf, btf__resolve_type(btf, member->type)),
				*name ? path + length + 1 : path);
		if (inner >= 0)
			return (int)btf_member_bit_offset(type, i) / 8 + inner;
	}
	return NO_MEMBER;
}

static int member(const struct found_types *found, enum wanted_struct holder, const char *path)
{
	return offset_of(found->btf, found->structs[holder], path);
}

/* Since Linux 6.16 struct fpu is no member of the task, but follows it. */
static int find_fpstate(const struct found_types *found)
{
	int within = member(found, TASK, "thread.fpu.fpstate"), own = member(found, FPU, "fpstate");

	return within >= 0 || own < 0 ? within : (int)found->structs[TASK]->size + own;
}

static void free_btf(void *btf)
{
	btf__free(btf);
}

static err_t read_from_btf(struct arena *arena, struct kernel_layout *layout)
{
	SCRATCH(scratch, arena);
	struct btf *btf = btf__parse_raw(KERNEL_BTF);
	struct found_types found;

	if (!btf)
		return fail_errno("cannot read the kernel's BTF in " KERNEL_BTF);
	arena_defer(scratch, free_btf, btf);
	found = find_types(btf);
	if (!found.structs[TASK] || !found.structs[UPID])
		return fail(SDTPROBE_EKERNEL, "the kernel's BTF does not describe its tasks");
	*layout = (struct kernel_layout){
		.task_pid = member(&found, TASK, "pid"),
		.task_mm = member(&found, TASK, "mm"),
		.task_group_leader = member(&found, TASK, "group_leader"),
		.task_thread_pid = member(&found, TASK, "thread_pid"),
		.task_utask = member(&found, TASK, "utask"),
		.task_nivcsw = member(&found, TASK, "nivcsw"),
		.task_nvcsw = member(&found, TASK, "nvcsw"),
		.task_perf_event_ctxp = member(&found, TASK, "perf_event_ctxp"),
		.task_thread_pointer = member(&found, TASK, THREAD_POINTER),
		.task_fpstate = find_fpstate(&found),
		.fpstate_regs = member(&found, FPSTATE, "regs"),
		.mm_arg_start = member(&found, MM, "arg_start"),
		.pid_level = member(&found, PID, "level"),
		.pid_numbers = member(&found, PID, "numbers"),
		.upid_nr = member(&found, UPID, "nr"),
		.upid_ns = member(&found, UPID, "ns"),
		.upid_size = (int)found.structs[UPID]->size,
		.pid_namespace_inum = member(&found, PID_NAMESPACE, "ns.inum"),
		.utask_vaddr = member(&found, UTASK, "vaddr"),
		.dispatch_tu = member(&found, DISPATCH, "tu"),
		.dispatch_bp_addr = member(&found, DISPATCH, "bp_addr"),
		.trace_uprobe_offset = member(&found, TRACE_UPROBE, "offset"),
		.task_self_exec_id = member(&found, TASK, "self_exec_id"),
		.task_start_time = member(&found, TASK, "start_time"),
		.mm_xol_area = member(&found, MM, "uprobes_state.xol_area"),
		.xol_area_vaddr = member(&found, XOL_AREA, "vaddr"),
		.utask_return_instances = member(&found, UTASK, "return_instances"),
		.return_instance_stack = member(&found, RETURN_INSTANCE, "stack"),
		.return_instance_address = member(&found, RETURN_INSTANCE, "orig_ret_vaddr"),
		.return_instance_next = member(&found, RETURN_INSTANCE, "next"),
		.mmap_hook = found.mmap_hook,
	};
	/* NO_MEMBER is negative, and so is anything that it is or-ed with. */
	if ((layout->task_pid | layout->task_mm | layout->task_group_leader |
	     layout->task_thread_pid | layout->task_nivcsw | layout->task_nvcsw |
	     layout->task_perf_event_ctxp | layout->task_thread_pointer | layout->mm_arg_start |
	     layout->pid_level | layout->pid_numbers | layout->upid_nr | layout->upid_ns |
	     layout->task_self_exec_id | layout->task_start_time) < 0)
		return fail(SDTPROBE_EKERNEL,
			    "this kernel's tasks are not laid out as we know them");
	return NULL;
}

/* Reading and parsing 5 MB of BTF would be a quarter of a short trace's time. */
err_t kernel_layout_read(const struct context *context, struct kernel_layout *layout)
{
	SCRATCH(scratch, context->arena);
	const char *build_id = running_build_id(scratch, NULL);
	struct disk_cache *cache = NULL;
	struct stat btf;

	if (build_id && !stat(KERNEL_BTF, &btf))
		cache = disk_cache_open(context, build_id,
					text_format(context->arena, "version %d, BTF of %jd bytes",
						    KERNEL_LAYOUT_VERSION, (intmax_t)btf.st_size));
	if (disk_cache_get_value(cache, "layout", layout, sizeof(*layout)))
		return NULL;
	TRY(read_from_btf(scratch, layout));
	disk_cache_put_value(cache, "layout", layout, sizeof(*layout));
	return NULL;
}
