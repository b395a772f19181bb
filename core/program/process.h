/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The files that a running process has mapped. They are reached through /proc, which works even if
 * they are in a container, or have since been deleted or replaced.
 */
#pragma once

#include "program/loader/launch.h"

/* One line of /proc/PID/maps. */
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
/* The same, and the vDSO, which has this for a path. */
err_t read_code_mappings(struct arena *arena, pid_t pid, struct mappings *mappings);
#define VDSO "[vdso]"

static inline bool is_vdso(const struct mapping *mapping)
{
	return equal(mapping->path, VDSO);
}

/* The mapping's link in /proc/PID/map_files, which leads to the very file that was mapped. */
const char *mapping_link(struct arena *arena, pid_t pid, const struct mapping *mapping);

/*
 * A thread of @pid that is still running, or else @pid. Once the main thread has ended, /proc shows
 * no mappings and no root under its id, but does under the others'.
 */
pid_t live_thread_of(struct arena *arena, pid_t pid);

struct process {
	const struct context *context;
	pid_t pid, thread;     /* thread is from live_thread_of(), for paths in /proc */
	int root;	       /* its root folder, open; OUR_ROOT if it shares ours */
	const char *root_path; /* that folder as /proc shows it: "/" unless in a chroot */
	struct mappings all;
	struct mappings files; /* one for each file of code, the executable first */
};

err_t process_open(const struct context *context, pid_t pid, struct process *process);
/*
 * Fails if paths cannot be resolved inside the process's root, for want of openat2(). The files
 * that it has mapped can be opened even so.
 */
err_t process_check_root(const struct process *process);
err_t process_open_file(const struct process *process, const struct mapping *mapping,
			struct binary **binary);
/* Opens a mapped file, given its path or a name such as libc. *binary is NULL if there is none. */
err_t process_find_file(const struct process *process, const char *name, struct binary **binary);
/* The mapping of that very file, or else of the one that was at its path; or NULL. */
const struct mapping *process_mapping_of(const struct process *process,
					 const struct binary *binary);
/* A path that leads from our own root to a file that was found in the process. */
const char *process_reach(const struct process *process, const struct binary *binary);
/* The process's root and working folder, and the environment that it was started with. */
struct launch process_launch(const struct process *process);
