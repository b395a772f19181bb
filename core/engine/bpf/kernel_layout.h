/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the running kernel keeps the few things that our programs read, by its BTF. */
#pragma once

#include "base/context.h"
#include "base/error.h"

#define NO_MEMBER (-1)
/* The disk cache keeps the struct. Raise this with any change to it, or to how it is filled in. */
#define KERNEL_LAYOUT_VERSION 1

/* Offsets in bytes. The names are the kernel's: task_pid is pid in struct task_struct. */
struct kernel_layout {
	int task_pid, task_mm, task_group_leader, task_thread_pid, task_utask;
	int task_nivcsw, task_nvcsw, task_perf_event_ctxp, task_self_exec_id, task_start_time;
	int task_thread_pointer;
	int task_fpstate, fpstate_regs; /* NO_MEMBER except on x86-64 */
	int mm_arg_start;
	int pid_level, pid_numbers, upid_nr, upid_ns, upid_size, pid_namespace_inum;
	/* Which of an event's uprobes is firing. These may be NO_MEMBER. */
	int utask_vaddr, dispatch_tu, dispatch_bp_addr, trace_uprobe_offset;
	/* For a backtrace, which return probes are pending. These may be NO_MEMBER too. */
	int mm_xol_area, xol_area_vaddr, utask_return_instances;
	int return_instance_stack, return_instance_address, return_instance_next;
	unsigned int mmap_hook; /* the id of bpf_lsm_mmap_file, or 0 */
};

err_t kernel_layout_read(const struct context *context, struct kernel_layout *layout);
/* Where struct pt_regs has the register that the kernel calls @name, or NO_MEMBER. */
int place_in_pt_regs(const char *name);
/* Whether the code that we generate suits this machine. */
bool is_known_machine(void);

static inline bool can_tell_uprobes_apart(const struct kernel_layout *layout)
{
	return layout->utask_vaddr >= 0 && layout->dispatch_tu >= 0 &&
	       layout->dispatch_bp_addr >= 0 && layout->trace_uprobe_offset >= 0;
}

static inline bool can_see_pending_returns(const struct kernel_layout *layout)
{
	return (layout->task_utask | layout->mm_xol_area | layout->xol_area_vaddr |
		layout->utask_return_instances | layout->return_instance_stack |
		layout->return_instance_address | layout->return_instance_next) >= 0;
}
