// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens a file, a process or a command as a set of targets.
 *
 * - A file's name gives one target, or one for each build of a library that has several. It is
 *   looked up as the dynamic loader of the process or command would, if there is one.
 * - A process gives all the ELF files that it maps, its program first.
 * - A command gives its program.
 *
 * The libraries that a file or a command needs are not in the set. They are opened as its "others"
 * only when they are asked for.
 */
#include "program/loader/locate.h"
#include "program/process.h"
#include "program/target.h"

#define MOST_NAMED_LIBRARIES 6

static struct target *new_target(const struct target_set *set, struct binary *binary)
{
	const struct process *process = set->process;
	struct target *target =
		user_target_new(binary, process ? process_reach(process, binary) : NULL);

	if (set->follows_process && process_mapping_of(process, binary))
		target->process = process;
	return target;
}

/*
 * The file that the process has mapped under the path of @binary. That is another one if the file
 * has been replaced since, as by an upgrade, for the process goes on running the old one.
 */
static struct binary *as_mapped(const struct process *process, struct binary *binary)
{
	const struct mapping *mapping = process ? process_mapping_of(process, binary) : NULL;
	struct binary *mapped;

	return !mapping || mapping->inode == binary->status.st_ino ||
			       failed(process_open_file(process, mapping, &mapped))
		       ? binary
		       : mapped;
}

static bool holds_file(const struct targets *targets, const struct binary *binary)
{
	return vec_find(each, targets,
			same_file(&(*each)->program->binary->status, &binary->status));
}

/*
 * The loader that knows the libraries of @binary. That is the set's if the program loads the file
 * at its start. Any other file gets a loader of its own.
 */
static struct loader *loader_for(struct target_set *set, struct binary *binary)
{
	const struct loaded_objects *objects = loader_objects(set->loader);

	return vec_find(each, objects, equal((*each)->binary->path, binary->path))
		       ? set->loader
		       : loader_new(&set->loader->launch, binary);
}

static struct targets needed_libraries(struct target_set *set, UNUSED const char *name)
{
	struct binary *binary = set->all.at[0]->program->binary;
	struct arena *arena = binary->context->arena;
	const struct loaded_objects *objects;
	struct loader *loader;

	if (set->has_needed)
		return set->needed;
	set->has_needed = true;
	loader = loader_for(set, binary);
	objects = loader_objects(loader);
	vec_each(object, objects) {
		struct binary *library = as_mapped(set->process, (*object)->binary);

		if (holds_file(&set->all, library))
			continue;
		vec_push(arena, &set->needed, new_target(set, library));
		(*vec_last(&set->needed))->is_variant = (*object)->is_variant;
	}
	vec_each(problem, &loader->problems) {
		say(binary->context, SDTPROBE_DETAIL, "a library of %s: %s", binary->path,
		    *problem);
		vec_push(arena, &set->unreadable, *problem);
	}
	return set->needed;
}

/* See suggest_from_others in struct target_set. */
static const char *survey_libraries(struct target_set *set, struct suggestions *near)
{
	struct strings names = {};

	vec_each(library, &set->needed) {
		const struct symbols *symbols = target_symbols(*library);

		if (!(*library)->is_variant)
			vec_push(near->arena, &names, base_name((*library)->name));
		vec_each(symbol, &symbols->all)
			if (symbol_is_code(symbol) && symbol->is_exported)
				suggestions_offer(near, symbol->name);
	}
	return names.count
		       ? text_format(near->arena, "its libraries %s",
				     strings_join(near->arena, &names, ", ", MOST_NAMED_LIBRARIES))
		       : NULL;
}

static err_t add_mapped_files(struct target_set *set)
{
	const struct process *process = set->process;
	struct arena *arena = process->context->arena;

	vec_each(mapping, &process->files) {
		struct binary *binary;
		err_t error = process_open_file(process, mapping, &binary);

		if (!error) {
			vec_push(arena, &set->all, new_target(set, binary));
			continue;
		}
		/* The first is the program, without which there is no point in going on. */
		if (mapping == process->files.at)
			return error;
		say(process->context, SDTPROBE_DETAIL, "%s", sdtprobe_error_message(error));
		/*
		 * Other failures mean that it is no ELF file, such as the memory
		 * of a JIT compiler.
		 */
		if (sdtprobe_error_code(error) == SDTPROBE_EPERMISSION)
			vec_push(arena, &set->unreadable, error_text(arena, error));
		else
			sdtprobe_error_free(error);
	}
	return NULL;
}

static void add_neighbour(struct target_set *set, struct binary *binary)
{
	if (!vec_find(each, &set->neighbours, same_file(&(*each)->binary->status, &binary->status)))
		vec_push(binary->context->arena, &set->neighbours, program_new_alone(binary));
}

static void add_loaded_neighbours(struct target_set *set, struct loader *loader)
{
	const struct loaded_objects *objects = loader_objects(loader);

	vec_each(object, objects)
		add_neighbour(set, (*object)->binary);
}

const struct programs *target_set_neighbours(struct target_set *set)
{
	const struct target *probed = set->all.at[0];
	struct binary *binary;

	if (set->has_neighbours)
		return &set->neighbours;
	set->has_neighbours = true;
	if (!set->loader) {
		vec_each(target, &set->all)
			add_neighbour(set, (*target)->program->binary);
		return &set->neighbours;
	}
	if (set->follows_process) {
		vec_each(mapping, &set->process->files)
			if (!failed(process_open_file(set->process, mapping, &binary)))
				add_neighbour(set, binary);
	} else if (!set->process) {
		add_loaded_neighbours(set, set->loader);
	}
	/* A file that is opened later, or that a child runs, brings libraries of its own. */
	if (!probed->process)
		add_loaded_neighbours(set, loader_for(set, probed->program->binary));
	return &set->neighbours;
}

static err_t check_runnable(const struct binary *binary)
{
	if (binary->header.e_type == ET_EXEC || binary->header.e_type == ET_DYN)
		return NULL;
	if (binary->header.e_type == ET_CORE)
		return fail(SDTPROBE_EFILE, "%s is a core dump, not a program or a shared library",
			    binary->path);
	return with_hint(fail(SDTPROBE_EFILE,
			      "%s is an object file, not a program or a shared library",
			      binary->path),
			 "give what it is linked into; a kernel module is given with %s",
			 option_name(binary->context, "sdtprobe_target_opts.module"));
}

/* Makes a target of each build of the file called @name. All but the first are variants. */
static err_t use_builds(struct target_set *set, const char *name, const struct binaries *builds)
{
	struct arena *arena = set->loader->launch.context->arena;

	vec_each(build, builds) {
		TRY(check_runnable(*build));
		vec_push(arena, &set->all, new_target(set, as_mapped(set->process, *build)));
		(*vec_last(&set->all))->is_variant = build != builds->at;
	}
	set->group = group_for_file(arena, name);
	set->others = needed_libraries;
	set->suggest_from_others = survey_libraries;
	return NULL;
}

/*
 * People name a container's file as /proc/PID/root/PATH. The name is looked up within the
 * container, where that prefix means nothing, so it is taken off.
 */
static const char *without_proc_root(const struct process *process, const char *name)
{
	const char *inside = after_prefix(
		name, text_format(process->context->arena, "/proc/%d/root/", process->pid));

	return inside ? inside - 1 : name;
}

static err_t open_in_process(struct target_set *set, const char *name)
{
	const struct process *process = set->process;
	struct launch launch = process_launch(process);
	struct binary *program = NULL, *mapped;
	struct binaries builds = {};
	const struct target *first;

	if (process->files.count && failed(process_open_file(process, process->files.at, &program)))
		program = NULL;
	set->loader = loader_new(&launch, program);
	name = without_proc_root(process, name);
	TRY(process_find_file(process, name, &mapped));
	if (mapped) {
		vec_push(process->context->arena, &builds, mapped);
	} else {
		TRY(process_check_root(process));
		TRY(locate_binary(set->loader, name, &builds));
	}
	TRY(use_builds(set, name, &builds));
	first = set->all.at[0];
	if (set->follows_process && !vec_find(each, &set->all, (*each)->process))
		say(process->context, SDTPROBE_NOTE,
		    "process %d has not mapped %s; hits come once it or a child loads that",
		    process->pid, first->name);
	return NULL;
}

static err_t open_process(const struct context *context, const struct sdtprobe_target_opts *opts,
			  struct target_set *set)
{
	struct process *process = arena_alloc(context->arena, 1, sizeof(*process));
	err_t error;

	TRY(process_open(context, opts->pid ?: opts->namespace_pid, process));
	set->process = process;
	set->follows_process = opts->pid;
	if (opts->file) {
		error = open_in_process(set, opts->file);
		return error && process->root != OUR_ROOT &&
				       sdtprobe_error_code(error) == SDTPROBE_ENOTFOUND
			       ? with_context(error, "in the root of process %d", process->pid)
			       : error;
	}
	TRY(add_mapped_files(set));
	return set->all.count
		       ? NULL
		       : fail(SDTPROBE_ENOTFOUND,
			      "process %d maps no files: it is a kernel thread, or has ended",
			      opts->pid);
}

static err_t open_command(const struct context *context, const char *const *words,
			  struct target_set *set)
{
	struct launch launch = launch_from_here(context);
	struct binary *program;

	TRY(launch_program(&launch, words, &program));
	set->label = launch.program_name;
	set->loader = loader_new(&launch, program);
	return use_builds(set, set->label, &(struct binaries){ .at = &program, .count = 1 });
}

static err_t open_file(const struct context *context, const struct sdtprobe_target_opts *opts,
		       struct target_set *set)
{
	struct launch launch = launch_from_here(context);
	struct binaries builds;
	struct binary *program;

	/* A command that cannot be read may still start one that uses the file. */
	if (!opts->command || failed(launch_program(&launch, opts->command, &program)))
		program = NULL;
	set->loader = loader_new(&launch, program);
	TRY(locate_binary(set->loader, opts->file, &builds));
	return use_builds(set, opts->file, &builds);
}

err_t open_user_targets(const struct context *context, const struct sdtprobe_target_opts *opts,
			struct target_set *set)
{
	if (opts->pid || (opts->file && opts->namespace_pid))
		return open_process(context, opts, set);
	return opts->file ? open_file(context, opts, set)
			  : open_command(context, opts->command, set);
}
