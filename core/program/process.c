// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "program/loader/search_path.h"

#define DELETED " (deleted)"

static const char *without_deleted_mark(struct arena *arena, const char *path)
{
	return ends_with(path, DELETED) ? text_slice(arena, path, strlen(path) - strlen(DELETED))
					: path;
}

pid_t live_thread_of(struct arena *arena, pid_t pid)
{
	struct strings threads = {};
	const char **live;

	if (!read_link(arena, text_format(arena, "/proc/%d/root", pid)))
		threads = list_folder(arena, text_format(arena, "/proc/%d/task", pid));
	live = vec_find(each, &threads,
			read_link(arena, text_format(arena, "/proc/%s/root", *each)));
	return live ? (pid_t)strtol(*live, NULL, 10) : pid;
}

static err_t read_all_mappings(struct arena *arena, pid_t pid, bool names_vdso,
			       struct mappings *mappings)
{
	TEXT(content, arena);

	*mappings = (struct mappings){};
	TRY(read_file(arena, text_format(arena, "/proc/%d/maps", pid), &content));
	for (char *line; (line = next_line(&content.at));) {
		struct mapping mapping;
		char rights[5];
		int path = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping.start, &mapping.end, rights, &mapping.offset.bytes,
			   &mapping.inode, &path) < 5)
			continue;
		mapping.path = line[path] == '/' ? without_deleted_mark(arena, line + path) : NULL;
		if (names_vdso && equal(line + path, VDSO))
			mapping.path = VDSO;
		mapping.is_executable = strchr(rights, 'x');
		vec_push(arena, mappings, mapping);
	}
	return NULL;
}

static err_t read_executable(struct arena *arena, pid_t pid, bool with_vdso,
			     struct mappings *mappings)
{
	TRY(read_all_mappings(arena, pid, with_vdso, mappings));
	vec_keep(mapping, mappings, mapping->path && mapping->is_executable);
	return NULL;
}

err_t read_mappings(struct arena *arena, pid_t pid, struct mappings *mappings)
{
	return read_executable(arena, pid, false, mappings);
}

err_t read_code_mappings(struct arena *arena, pid_t pid, struct mappings *mappings)
{
	return read_executable(arena, pid, true, mappings);
}

const char *mapping_link(struct arena *arena, pid_t pid, const struct mapping *mapping)
{
	return text_format(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
			   mapping->end);
}

static const char *proc_link(const struct process *process, const char *name)
{
	struct arena *arena = process->context->arena;

	return read_link(arena, text_format(arena, "/proc/%d/%s", process->thread, name));
}

static err_t open_root(struct process *process)
{
	struct arena *arena = process->context->arena;

	process->root = open(text_format(arena, "/proc/%d/root", process->thread),
			     O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (process->root < 0 && errno == ENOENT)
		return fail(SDTPROBE_ENOTFOUND, "process %d has ended", process->pid);
	if (process->root < 0)
		return fail_errno("cannot look into process %d", process->pid);
	arena_own_fd(arena, process->root);
	process->root_path = proc_link(process, "root") ?: "/";
	if (equal(process->root_path, "/") &&
	    equal(proc_link(process, "ns/mnt"), read_link(arena, "/proc/self/ns/mnt")))
		process->root = OUR_ROOT;
	return NULL;
}

/* Anonymous huge pages and shared memory appear in /proc under paths that name no real file. */
static bool is_anonymous_code(const struct mapping *mapping)
{
	return mapping->is_executable &&
	       (!mapping->path || equal(mapping->path, "/anon_hugepage") ||
		equal(mapping->path, "/dev/zero") || after_prefix(mapping->path, "/memfd:"));
}

/*
 * Whether the mapping's file has code in the process. If all of that code was moved to anonymous
 * memory, the file shows by a later part of it that directly follows such memory.
 */
static bool is_file_of_code(const struct mappings *all, const struct mapping *mapping)
{
	return mapping->path && (mapping->is_executable ||
				 (mapping > all->at && mapping[-1].end == mapping->start &&
				  mapping->offset.bytes && is_anonymous_code(&mapping[-1])));
}

err_t process_open(const struct context *context, pid_t pid, struct process *process)
{
	struct arena *arena = context->arena;
	const char *program;
	struct map seen = {};
	struct stat status;

	*process = (struct process){ .context = context,
				     .pid = pid,
				     .thread = live_thread_of(arena, pid) };
	if (pid <= 0 || stat(text_format(arena, "/proc/%d", pid), &status))
		return fail(SDTPROBE_ENOTFOUND, "there is no process %d", pid);
	TRY(open_root(process));
	TRY(read_all_mappings(arena, process->thread, false, &process->all));
	program = without_deleted_mark(arena, proc_link(process, "exe") ?: "");
	/* Two passes, so that the executable comes first. */
	for (int is_program = 1; is_program >= 0; is_program--)
		vec_each(mapping, &process->all)
			if (is_file_of_code(&process->all, mapping) &&
			    equal(mapping->path, program) == is_program &&
			    set_add(arena, &seen,
				    text_format(arena, "%" PRIu64 "%s", mapping->inode,
						mapping->path)))
				vec_push(arena, &process->files, *mapping);
	return NULL;
}

err_t process_check_root(const struct process *process)
{
	err_t error = process->root == OUR_ROOT ? NULL : check_other_roots();

	return error ? with_context(error, "cannot look for files as process %d would",
				    process->pid)
		     : NULL;
}

/* Turns a path as /proc shows it to us into the path that the process would use. */
static const char *inside_path(const struct process *process, const char *path)
{
	const char *inside = after_prefix(path, process->root_path);

	return inside && *inside == '/' ? inside : path;
}

err_t process_open_file(const struct process *process, const struct mapping *mapping,
			struct binary **binary)
{
	const char *path = inside_path(process, mapping->path);
	struct stat status;
	err_t error;
	int fd;

	error = open_regular(OUR_ROOT,
			     mapping_link(process->context->arena, process->thread, mapping), &fd);
	if (!error)
		return binary_adopt(process->context, process->root, path, fd, binary);
	/* map_files needs privileges. The path will do if it still leads to the same file. */
	if (failed(binary_open(process->context, process->root, path, binary)) ||
	    fstat((*binary)->fd, &status) || status.st_ino != mapping->inode)
		return with_context(error, "cannot reach %s of process %d", path, process->pid);
	sdtprobe_error_free(error);
	return NULL;
}

err_t process_find_file(const struct process *process, const char *name, struct binary **binary)
{
	const char *real = real_path(process->context->arena, process->root, name);
	const struct mappings *files = &process->files;
	const struct mapping *found;

	*binary = NULL;
	if (strchr(name, '/')) {
		found = vec_find(each, files,
				 equal(inside_path(process, each->path), real) ||
					 equal(each->path, real));
	} else {
		found = vec_find(each, files, equal(base_name(each->path), name));
		found = found
				?: vec_find(each, files,
					    library_is_called(base_name(each->path), name));
		found = found ?: vec_find(each, files, equal(each->path, real));
	}
	return found ? process_open_file(process, found, binary) : NULL;
}

/*
 * Goes through map_files, as on btrfs and overlayfs the device in /proc/PID/maps is not stat()'s.
 */
static bool is_mapping_of(const struct process *process, const struct mapping *mapping,
			  const struct stat *file)
{
	struct stat mapped;

	return !stat(mapping_link(process->context->arena, process->thread, mapping), &mapped) &&
	       same_file(&mapped, file);
}

const struct mapping *process_mapping_of(const struct process *process, const struct binary *binary)
{
	const struct mappings *files = &process->files;
	const struct mapping *same =
		vec_find(each, files,
			 each->inode == binary->status.st_ino &&
				 is_mapping_of(process, each, &binary->status));

	return same ?: vec_find(each, files, equal(inside_path(process, each->path), binary->path));
}

const char *process_reach(const struct process *process, const struct binary *binary)
{
	struct arena *arena = process->context->arena;
	const struct mapping *mapping = process_mapping_of(process, binary);
	const char *path = process->root == OUR_ROOT ? binary->path
						     : text_format(arena, "/proc/%d/root%s",
								   process->thread, binary->path);

	/* A memfd, or a file that was deleted earlier, lives on in the process alone. */
	return mapping && !exists_in_root(process->root, binary->path)
		       ? mapping_link(arena, process->thread, mapping)
		       : path;
}

struct launch process_launch(const struct process *process)
{
	struct arena *arena = process->context->arena;
	struct launch launch = { .context = process->context,
				 .root = process->root,
				 .folder = inside_path(process, proc_link(process, "cwd") ?: "/") };
	TEXT(variables, arena);

	if (!failed(read_file(arena, text_format(arena, "/proc/%d/environ", process->thread),
			      &variables)))
		for (size_t at = 0; at < variables.count; at += strlen(variables.at + at) + 1)
			launch_set_variable(&launch, variables.at + at);
	launch.program_name =
		try_read_file(arena, text_format(arena, "/proc/%d/cmdline", process->thread));
	/* The user's name for a command is looked up on our PATH, unless the root is another. */
	if (process->root == OUR_ROOT)
		launch.path = getenv("PATH");
	return launch;
}
