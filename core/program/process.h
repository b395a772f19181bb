/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that a running process has mapped, reached through /proc whatever became of them. */
#pragma once

#include "program/loader/launch.h"

struct mapping {
	uint64_t start, end;
	struct file_offset offset;
	uint64_t inode;
	const char *path; /* as we see it, without " (deleted)"; NULL if it maps no file */
	bool is_executable;
};

struct mappings VEC(struct mapping);

/* The executable mappings of files. */
err_t read_mappings(struct arena *arena, pid_t pid, struct mappings *mappings);
const char *mapping_link(struct arena *arena, pid_t pid, const struct mapping *mapping);

/* A thread of @pid that is running. Once the first has ended, /proc shows nothing under its id. */
pid_t live_thread_of(struct arena *arena, pid_t pid);

struct process {
	const struct context *context;
	pid_t pid, thread;
	int root;	       /* OUR_ROOT if it shares ours */
	const char *root_path; /* what a chroot puts before its paths */
	struct mappings all;
	struct mappings files; /* one for each file of code, the executable first */
};

err_t process_open(const struct context *context, pid_t pid, struct process *process);
/* Its mapped files are within reach on any kernel. This fails if the rest of its root is not. */
err_t process_check_root(const struct process *process);
err_t process_open_file(const struct process *process, const struct mapping *mapping,
			struct binary **binary);
/* By path or short name. *binary is NULL if no such file is mapped. */
err_t process_find_file(const struct process *process, const char *name, struct binary **binary);
/* The mapping of that very file, or else of the one that was at its path; or NULL. */
const struct mapping *process_mapping_of(const struct process *process,
					 const struct binary *binary);
/* A path by which we can see a file that was found in the process. */
const char *process_reach(const struct process *process, const struct binary *binary);
/* With the environment that it was started with. */
struct launch process_launch(const struct process *process);
