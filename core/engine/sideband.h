/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside trace/: perf's records of tasks and mappings, from all CPUs, in time order. */
#pragma once

#include "engine/tasks.h"

enum task_change_kind {
	TASK_FORK,
	TASK_EXEC,
	TASK_RENAME,
	TASK_MAP,
	TASK_EXIT,
	TASK_GAP, /* records were lost, and the ones around them are no longer the whole story */
};

/* Its strings last until the next one is read. */
struct task_change {
	enum task_change_kind kind;
	pid_t pid, tid, parent_tid;
	const char *comm;
	struct mapped_file file;
};

struct sideband;

err_t sideband_open(struct arena *arena, enum mapping_detail detail, struct sideband **sideband);
bool sideband_next(struct sideband *sideband, uint64_t until_ns, struct task_change *change);
