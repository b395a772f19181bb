// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/bpf/abilities.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/bpf/assembler.h"
#include "engine/bpf/links.h"

/* From <linux/lsm.h> and the system call table of Linux 6.8. Both are the same on every machine. */
#define LSM_LIST_MODULES 461
#define BPF_LSM_ID 109
#define MOST_LSMS 32

/* Sleepable uprobes, which came with Linux 6.0, are the newest thing that every trace needs. */
static err_t try_loading(const struct context *context, unsigned int attach_type, int *fd)
{
	SCRATCH(scratch, context->arena);
	struct context quiet = { .arena = scratch };
	struct function *trial = function_new(scratch, "trial");
	err_t error;

	emit_helper(trial, BPF_FUNC_get_current_task);
	emit_read_kernel(trial, 8, 0);
	emit_return(trial, 0);
	error = program_load(&quiet, trial,
			     &(struct program_kind){ .type = BPF_PROG_TYPE_KPROBE,
						     .attach_type = attach_type,
						     .is_sleepable = true },
			     fd);
	if (error && sdtprobe_error_code(error) == SDTPROBE_EPERMISSION)
		return with_context(error, "it needs CAP_BPF and CAP_PERFMON");
	if (!error || sdtprobe_error_code(error) != SDTPROBE_EKERNEL)
		return error;
	sdtprobe_error_free(error);
	return fail(SDTPROBE_EKERNEL, "it needs Linux 6.1, with CONFIG_BPF_EVENTS and no lockdown");
}

/* A kernel that has such links gets as far as finding that a folder is no file to probe. */
static bool has_uprobe_links(const struct context *context)
{
	SCOPED_FD(program, -1);
	SCOPED_FD(link, -1);

	if (failed(try_loading(context, ATTACH_UPROBE_MULTI, &program)))
		return false;
	link = link_uprobes(
		program,
		&(struct uprobe_batch){ .path = "/", .offsets = &(uint64_t){ 0 }, .count = 1 });
	return link < 0 && errno == EBADF;
}

static bool has_bpf_security_module(void)
{
	uint64_t ids[MOST_LSMS];
	uint32_t size = sizeof(ids);

	for (long count = syscall(LSM_LIST_MODULES, ids, &size, 0); count > 0; count--)
		if (ids[count - 1] == BPF_LSM_ID)
			return true;
	return false;
}

static const char *why_others_pay(const struct bpf_abilities *can)
{
	if (!can->events)
		return "that takes a writable tracefs, and perf events";
	if (!can_open_perf_event(FOLLOW_FAMILY))
		return "that takes Linux 6.12";
	return can->layout.mmap_hook && has_bpf_security_module()
		       ? NULL
		       : "that takes bpf among the kernel's security modules (lsm=)";
}

struct bpf_abilities bpf_abilities_find(const struct context *context,
					const struct tracefs *tracefs)
{
	struct bpf_abilities can = { .why_not = "it is written for x86-64 and arm64" };
	SCOPED_FD(program, -1);
	err_t error;

	if (!is_known_machine())
		return can;
	error = try_loading(context, 0, &program) ?: kernel_layout_read(context, &can.layout);
	can.why_not = error ? error_text(context->arena, error) : NULL;
	if (error)
		return can;
	can.uprobe_links = has_uprobe_links(context);
	can.events = tracefs && can_tell_uprobes_apart(&can.layout) &&
		     may_access(events_file_path(context->arena, tracefs, UPROBE), W_OK) &&
		     can_open_perf_event(FOLLOW_NONE);
	can.why_others_pay = why_others_pay(&can);
	if (!can.uprobe_links && !can.events)
		can.why_not = "before Linux 6.6 it needs a writable tracefs, and perf events";
	return can;
}
