// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps a table of tasks, which starts from /proc and follows the records that sideband.c reads.
 *
 * Memory must not grow with the length of a trace. So tasks that have exited wait in a ring of
 * fixed size and are then used again, and each address space has an arena that goes with its last
 * thread. If records were lost, everything is forgotten and read from /proc anew as it is needed.
 */
#include "engine/tasks.h"

#include <stdio.h>

#include "base/map.h"
#include "base/process.h"
#include "engine/sideband.h"

/* A task's last hits can come after the record of its exit, so it is forgotten only later. */
#define REMEMBERED_DEAD 4096
#define MOST_MAPPINGS 4096
#define MOST_MAPPED_FILES 4096

/* Shared by the threads of a process. */
struct address_space {
	struct arena *arena;
	unsigned int users;		      /* how many tasks refer to it */
	bool is_known;			      /* files is complete, and /proc need not be read */
	struct VEC(struct mapped_file) files; /* the newest last */
};

struct known_task {
	struct task task;
	struct known_task *next_free;
	size_t death; /* 1 + its index in tasks->dead, or 0 while it is alive */
};

struct tasks {
	const struct context *context;
	struct arena *arena;	   /* holds all that is known, and is reset after a gap */
	struct sideband *sideband; /* NULL if perf's records are not to be had */
	struct map by_tid;
	struct known_task *free, *dead[REMEMBERED_DEAD];
	size_t deaths; /* how many so far, which gives the next place in the ring */
	bool met_gap;  /* some records were lost */
	bool follows_all;
	bool is_needed; /* hits are shown with what it knows */
	enum mapping_detail detail;
	struct mappings files; /* see tasks_mapped_files() */
	struct map file_keys;  /* the set of their hashes, to list each only once */
};

static struct address_space *new_space(struct tasks *tasks, bool is_known)
{
	struct arena *arena = arena_child(tasks->arena);

	return arena_make(arena, struct address_space, .arena = arena, .users = 0,
			  .is_known = is_known);
}

/* Gives the task another address space, or none, and frees the old one if it was its last user. */
static void use_space(struct task *task, struct address_space *space)
{
	if (space)
		space->users++;
	if (task->space && !--task->space->users)
		arena_free(task->space->arena);
	task->space = space;
}

/* Adds a mapping, and drops those that it covers entirely. */
static void add_file(struct address_space *space, struct mapped_file file)
{
	const struct mapping *added = &file.mapping;
	const struct mapped_file *same =
		vec_find(each, &space->files, equal(each->mapping.path, added->path));

	/* Share the strings, so that loading a library again and again does not grow the arena. */
	file.mapping.path = same ? same->mapping.path : text_copy(space->arena, added->path);
	if (file.build_id)
		file.build_id = same && equal(same->build_id, file.build_id)
					? same->build_id
					: text_copy(space->arena, file.build_id);
	vec_keep(each, &space->files,
		 each->mapping.start < added->start || each->mapping.end > added->end);
	if (space->files.count < MOST_MAPPINGS)
		vec_push(space->arena, &space->files, file);
}

static void remember_mapped_file(struct tasks *tasks, const struct mapping *mapping)
{
	uint64_t key = stable_hash(mapping->path) + mapping->inode;

	if (tasks->files.count == MOST_MAPPED_FILES ||
	    !set_add_number(tasks->arena, &tasks->file_keys, key))
		return;
	vec_push(tasks->arena, &tasks->files, *mapping);
	vec_last(&tasks->files)->path = text_copy(tasks->arena, mapping->path);
}

const struct mappings *tasks_mapped_files(const struct tasks *tasks)
{
	return tasks->detail && tasks->sideband && !tasks->met_gap &&
			       tasks->files.count < MOST_MAPPED_FILES
		       ? &tasks->files
		       : NULL;
}

static void forget(struct tasks *tasks, struct known_task *known)
{
	if (known->death)
		tasks->dead[known->death - 1] = NULL;
	map_remove_number(&tasks->by_tid, known->task.tid);
	use_space(&known->task, NULL);
	known->next_free = tasks->free;
	tasks->free = known;
}

/* Puts the task in the ring of the dead, and forgets the one that has been there longest. */
static void record_exit(struct tasks *tasks, struct known_task *known)
{
	size_t place = tasks->deaths++ % REMEMBERED_DEAD;

	if (known->death)
		return;
	if (tasks->dead[place])
		forget(tasks, tasks->dead[place]);
	tasks->dead[place] = known;
	known->death = place + 1;
}

/* Makes a blank task. It replaces any that had the same id, which the kernel may have reused. */
static struct known_task *new_task(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct known_task *known = map_get_number(&tasks->by_tid, tid);

	if (known)
		forget(tasks, known);
	known = tasks->free ?: arena_alloc(tasks->arena, 1, sizeof(*known));
	tasks->free = known->next_free;
	*known = (struct known_task){ .task = { .pid = pid, .tid = tid, .comm = "<...>" } };
	*map_place_number(tasks->arena, &tasks->by_tid, tid) = known;
	return known;
}

static struct known_task *find_task(struct tasks *tasks, pid_t tid);

/* Learns of a task from /proc. Its mappings are left until they are needed. */
static struct known_task *read_task(struct tasks *tasks, pid_t tid)
{
	SCRATCH(scratch, tasks->arena);
	const char *status = try_read_file(scratch, text_format(scratch, "/proc/%d/status", tid));
	char *comm = try_read_file(scratch, text_format(scratch, "/proc/%d/comm", tid));
	const char *group = status ? strstr(status, "\nTgid:") : NULL;
	pid_t pid = group ? (pid_t)strtol(group + strlen("\nTgid:"), NULL, 10) : tid;
	struct address_space *space =
		pid != tid ? find_task(tasks, pid)->task.space : new_space(tasks, false);
	struct known_task *known = new_task(tasks, pid, tid);

	use_space(&known->task, space);
	known->task.has_exited = tid && !status;
	if (comm && *comm)
		snprintf(known->task.comm, sizeof(known->task.comm), "%.*s", (int)strlen(comm) - 1,
			 comm);
	else if (!tid)
		snprintf(known->task.comm, sizeof(known->task.comm), "<idle>");
	/*
	 * No record will tell of its exit, so count it as dead now, or it would be
	 * kept for ever.
	 */
	if (tid && (!status || !tasks->sideband))
		record_exit(tasks, known);
	return known;
}

static struct known_task *find_task(struct tasks *tasks, pid_t tid)
{
	return map_get_number(&tasks->by_tid, tid) ?: read_task(tasks, tid);
}

const struct task *tasks_find(struct tasks *tasks, pid_t tid)
{
	return &find_task(tasks, tid)->task;
}

static void read_space(struct tasks *tasks, const struct task *task)
{
	SCRATCH(scratch, tasks->arena);
	struct mappings mappings;

	if (task->space->is_known)
		return;
	task->space->is_known = true;
	if (!failed(read_code_mappings(scratch, live_thread_of(scratch, task->pid), &mappings)))
		vec_each(mapping, &mappings)
			add_file(task->space, (struct mapped_file){ .mapping = *mapping });
}

const struct mapped_file *task_mapping(struct tasks *tasks, const struct task *task,
				       uint64_t address)
{
	read_space(tasks, task);
	for (size_t i = task->space->files.count; i--;) {
		const struct mapped_file *file = &task->space->files.at[i];

		if (address >= file->mapping.start && address < file->mapping.end)
			return file;
	}
	return NULL;
}

static void apply_fork(struct tasks *tasks, const struct task_change *change)
{
	/* The parent is taken by value, since making the child may forget it. */
	struct task parent = find_task(tasks, change->parent_tid)->task, *child;
	struct address_space *space = parent.space;

	if (change->pid != parent.pid) {
		space = new_space(tasks, parent.space->is_known);
		vec_each(file, &parent.space->files)
			add_file(space, *file);
	}
	space->users++;
	child = &new_task(tasks, change->pid, change->tid)->task;
	child->space = space;
	child->is_followed = parent.is_followed;
	memcpy(child->comm, parent.comm, sizeof(child->comm));
}

/*
 * Forgets everything after records were lost. Any task may have become another program in the gap,
 * and no name is better than a wrong one.
 */
static void start_afresh(struct tasks *tasks)
{
	if (!tasks->met_gap && tasks->is_needed)
		say(tasks->context, SDTPROBE_WARNING,
		    "processes changed faster than their records were read; some may go unnamed");
	arena_reset(tasks->arena);
	*tasks = (struct tasks){ .context = tasks->context,
				 .arena = tasks->arena,
				 .sideband = tasks->sideband,
				 .met_gap = true,
				 .is_needed = tasks->is_needed,
				 .detail = tasks->detail };
}

/* A thread that calls exec takes over the id of its process. */
static struct known_task *apply_exec(struct tasks *tasks, const struct task_change *change)
{
	const struct known_task *before = map_get_number(&tasks->by_tid, change->pid);
	bool is_followed = before && before->task.is_followed;
	/* This comes first, so that running out of memory leaves no task without one. */
	struct address_space *space = new_space(tasks, true);
	struct known_task *known = new_task(tasks, change->pid, change->tid);

	known->task.is_followed = is_followed;
	use_space(&known->task, space);
	return known;
}

static void apply_mapping(struct tasks *tasks, const struct task_change *change)
{
	const struct known_task *known = map_get_number(&tasks->by_tid, change->tid);

	if (!is_vdso(&change->file.mapping) &&
	    (tasks->follows_all || (known && known->task.is_followed)))
		remember_mapped_file(tasks, &change->file.mapping);
	if (tasks->detail == ALL_MAPPINGS)
		add_file(find_task(tasks, change->tid)->task.space, change->file);
}

static void apply(struct tasks *tasks, const struct task_change *change)
{
	struct known_task *known;

	switch (change->kind) {
	case TASK_GAP:
		return start_afresh(tasks);
	case TASK_FORK:
		return apply_fork(tasks, change);
	case TASK_MAP:
		return apply_mapping(tasks, change);
	case TASK_EXIT:
		known = find_task(tasks, change->tid);
		known->task.has_exited = true;
		return record_exit(tasks, known);
	default:
		known = change->kind == TASK_EXEC ? apply_exec(tasks, change)
						  : find_task(tasks, change->tid);
		snprintf(known->task.comm, sizeof(known->task.comm), "%s", change->comm);
	}
}

void tasks_advance(struct tasks *tasks, uint64_t time_ns)
{
	struct task_change change;

	while (tasks->sideband && sideband_next(tasks->sideband, time_ns, &change))
		apply(tasks, &change);
}

static void follow_thread(struct tasks *tasks, const char *tid)
{
	struct task *task = &find_task(tasks, (pid_t)strtol(tid, NULL, 10))->task;
	SCRATCH(scratch, tasks->arena);
	struct mappings mappings;

	task->is_followed = true;
	if (tasks->detail == ALL_MAPPINGS)
		read_space(tasks, task);
	if (tasks->detail && !tasks->follows_all && task->tid == task->pid &&
	    !failed(read_mappings(scratch, live_thread_of(scratch, task->pid), &mappings)))
		vec_each(mapping, &mappings)
			remember_mapped_file(tasks, mapping);
}

static struct strings all_threads(struct arena *arena)
{
	struct strings processes = list_folder(arena, "/proc"), all = {};

	vec_each(pid, &processes) {
		struct strings threads = {};

		if (is_digit(**pid))
			threads = live_tasks(arena, (pid_t)strtol(*pid, NULL, 10), false);
		vec_each(thread, &threads)
			vec_push(arena, &all, *thread);
	}
	return all;
}

struct tasks *tasks_open(const struct context *context, const struct audience *audience,
			 enum mapping_detail detail, bool names_hits)
{
	struct tasks *tasks = arena_make(
		context->arena, struct tasks, .context = context,
		.arena = arena_child(context->arena), .follows_all = !audience->processes.count,
		.detail = detail, .is_needed = names_hits || detail == ALL_MAPPINGS);
	SCRATCH(scratch, context->arena);
	err_t error = sideband_open(context->arena, detail, &tasks->sideband);
	struct strings threads = audience_threads(scratch, audience);

	if (error) {
		tasks->sideband = NULL;
		say(context, tasks->is_needed ? SDTPROBE_WARNING : SDTPROBE_DETAIL,
		    "%s; a process that ends quickly may go unnamed", error_text(scratch, error));
	}
	if (tasks->follows_all && tasks->is_needed)
		threads = all_threads(scratch);
	vec_each(thread, &threads)
		follow_thread(tasks, *thread);
	return tasks;
}
