// SPDX-License-Identifier: LGPL-2.1-or-later
/* libbpf 1.1 knows neither uprobe_multi links nor a link's misses, so those have structs here. */
#include "engine/bpf/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UPROBE_MULTI_RETURN 1

int link_uprobes(int program, const struct uprobe_batch *batch)
{
	struct {
		uint32_t program, target, attach_type, flags;
		uint64_t path, offsets, semaphores, cookies;
		uint32_t count, uprobe_flags, pid, padding;
	} attributes = { .program = program,
			 .attach_type = ATTACH_UPROBE_MULTI,
			 .path = (uintptr_t)batch->path,
			 .offsets = (uintptr_t)batch->offsets,
			 .semaphores = (uintptr_t)batch->semaphores,
			 .cookies = (uintptr_t)batch->cookies,
			 .count = batch->count,
			 .uprobe_flags = batch->is_return ? UPROBE_MULTI_RETURN : 0 };

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
}

int link_kprobes(int program, const uint64_t *addresses, const uint64_t *cookies, size_t count,
		 bool is_return)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts,
		    .kprobe_multi = { .flags = is_return ? BPF_F_KPROBE_MULTI_RETURN : 0,
				      .cnt = count,
				      .addrs = (const void *)addresses,
				      .cookies = (const void *)cookies });

	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts);
}

uint64_t missed_by_program(int program)
{
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(program, &info, &size) ? 0 : info.recursion_misses;
}

uint64_t missed_by_kprobe_link(int link)
{
	struct {
		uint32_t type, id, program, padding;
		uint64_t addresses;
		uint32_t count, flags;
		uint64_t missed;
	} info = {};
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(link, &info, &size) ? 0 : info.missed;
}

/*
 * At a context switch between related tasks perf may swap their events, and then one's exit takes
 * the other's probes away. It does not swap events whose samples would read a count. Linux 6.12 is
 * the first to let those be inherited.
 */
static int open_event(struct perf_event_attr attributes, pid_t task, enum following following)
{
	int fd;

	attributes.size = sizeof(attributes);
	attributes.disabled = true;
	attributes.inherit = following != FOLLOW_NONE;
	attributes.inherit_thread = following == FOLLOW_THREADS;
	attributes.sample_type = following ? PERF_SAMPLE_READ | PERF_SAMPLE_TID : 0;
	for (;;) {
		fd = (int)syscall(SYS_perf_event_open, &attributes, task,
				  task == EVERY_TASK ? 0 : -1, -1, PERF_FLAG_FD_CLOEXEC);
		/* Threads share their probes, so among them a swap does no harm. */
		if (fd >= 0 || errno != EINVAL || following != FOLLOW_THREADS ||
		    !attributes.sample_type)
			return fd;
		attributes.sample_type = 0;
	}
}

int open_perf_event(unsigned int id, pid_t task, enum following following)
{
	return open_event((struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id },
			  task, following);
}

bool can_open_perf_event(enum following following)
{
	int fd = open_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_DUMMY },
			    following ? 0 : EVERY_TASK, following);

	return fd >= 0 && !close(fd);
}

bool put_program_on_event(int perf_event, int program)
{
	return !ioctl(perf_event, PERF_EVENT_IOC_SET_BPF, program);
}
