// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * "0 hits" reads as "it was never called". Often the truth is that the calls went elsewhere: a
 * wrapper started a program with a library of its own, or the command was only the client of a
 * daemon that was running already.
 *
 * So this asks whether the traced processes ever mapped the probed file, whether a file that they
 * did map has a place of the same name, and which processes that were not traced use the file.
 */
#include "engine/why_no_hits.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/map.h"
#include "base/process.h"
#include "resolve/namesakes.h"

/* How many mapped files are opened in the search for a namesake. */
#define MOST_FILES_SEARCHED 256
#define MOST_NAMED_PROCESSES 3

static bool is_on_overlay(const struct probed_file *file)
{
	struct statfs system;

	return file->reach && !statfs(file->reach, &system) &&
	       system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * Whether the mapped file only happens to have the probed file's inode number, on another file
 * system. The device in the mapping cannot tell: on btrfs and overlayfs it is not that of stat().
 */
static bool has_inode_elsewhere(const struct mapping *mapping, const struct probed_file *file)
{
	struct stat status;

	return !stat(mapping->path, &status) && status.st_ino == file->inode &&
	       status.st_dev != file->device && !is_on_overlay(file);
}

/*
 * Whether @mapping is of the probed file. The inode does not always settle it: perf's record of a
 * mapping has none if it has a build id, and on overlayfs it may be that of the underlying layer.
 */
static bool maps_file(const struct mapping *mapping, const struct probed_file *file)
{
	struct stat status;

	if (mapping->inode == file->inode)
		return !has_inode_elsewhere(mapping, file);
	if (equal(mapping->path, file->path))
		return !mapping->inode || is_on_overlay(file);
	return !mapping->inode && !stat(mapping->path, &status) && status.st_ino == file->inode;
}

static bool has_file_of(const struct mappings *mappings, const struct silent_probe *probe)
{
	return vec_find(mapping, mappings,
			vec_find(file, &probe->files, maps_file(mapping, *file)));
}

static bool has_another_root(const struct silence *silence)
{
	struct process process;

	return !failed(process_open(silence->context, silence->pid, &process)) &&
	       process.root != OUR_ROOT;
}

/* The path of another mapped file that also has the probe's place, or NULL. */
static const char *find_namesake(struct arena *arena, const struct silence *silence,
				 const struct silent_probe *probe)
{
	const char *own = base_name(probe->files.at[0]->path);
	/* A container's paths mean something only while there is a process to look through. */
	pid_t viewer = has_another_root(silence) ? silence->pid : 0;
	size_t files_searched = 0;
	struct probe_spec spec;

	if (failed(parse_probe(arena, probe->text, &spec)))
		return NULL;
	/* Files of the same name go first, since another build of the library is the likeliest. */
	for (int has_same_name = 1; has_same_name >= 0; has_same_name--) {
		vec_each(mapping, silence->mapped) {
			struct sdtprobe_target_opts opts = { .file = mapping->path,
							     .namespace_pid = viewer };

			/*
			 * glibc's loader is passed over: it has its own version
			 * of many functions.
			 */
			if (equal(base_name(mapping->path), own) == has_same_name &&
			    !after_prefix(base_name(mapping->path), "ld-linux") &&
			    !vec_find(file, &probe->files, maps_file(mapping, *file)) &&
			    files_searched++ < MOST_FILES_SEARCHED &&
			    file_with_place(silence->context, &opts, false, &spec))
				return mapping->path;
		}
	}
	return NULL;
}

/* The ids of processes that were not followed, by what they have to do with the probed file. */
struct bystanders {
	struct strings using;	 /* they map the file */
	struct strings running;	 /* it is their program */
	struct strings outdated; /* they map the file that was at its path before */
};

static struct bystanders find_bystanders(struct arena *arena, const struct silence *silence,
					 const struct silent_probe *probe)
{
	struct strings processes = list_folder(arena, "/proc"), followed = {};
	const struct probed_file *file = probe->files.at[0];
	struct bystanders found = {};

	if (silence->pid)
		followed = live_tasks(arena, silence->pid, true);
	vec_each(pid, &processes) {
		pid_t number = (pid_t)strtol(*pid, NULL, 10);
		SCRATCH(scratch, arena);
		struct mappings mappings;
		struct stat program;

		if (!number || number == getpid() || strings_contain(&followed, *pid) ||
		    failed(read_mappings(scratch, number, &mappings)))
			continue;
		if (!has_file_of(&mappings, probe)) {
			if (vec_find(mapping, &mappings, equal(mapping->path, file->path)))
				vec_push(arena, &found.outdated, *pid);
			continue;
		}
		vec_push(arena, &found.using, *pid);
		if (!stat(text_format(scratch, "/proc/%d/exe", number), &program) &&
		    program.st_ino == file->inode && program.st_dev == file->device)
			vec_push(arena, &found.running, *pid);
	}
	return found;
}

static const char *describe_processes(struct arena *arena, const struct strings *pids)
{
	struct strings names = {};

	vec_each(pid, pids)
		vec_push(arena, &names,
			 names.count < MOST_NAMED_PROCESSES ? describe_process(arena, *pid) : "");
	return strings_join(arena, &names, ", ", MOST_NAMED_PROCESSES);
}

static void add_bystanders(struct text *text, const struct context *context,
			   const struct strings *pids, const char *how)
{
	if (pids->count)
		text_addf(text, "; other processes %s, and %s would follow one: %s", how,
			  option_with(context, "sdtprobe_trace_opts.pid", pids->at[0]),
			  describe_processes(text->arena, pids));
}

/* For a trace of every process: warns if none has the file mapped. */
static void explain_for_system(struct arena *arena, const struct silence *silence,
			       const struct silent_probe *probe)
{
	struct bystanders others = find_bystanders(arena, silence, probe);
	TEXT(text, arena);

	if (others.using.count)
		return;
	text_addf(&text, "no process has %s mapped", probe->files.at[0]->path);
	add_bystanders(&text, silence->context, &others.outdated, "have another file by that path");
	say(silence->context, SDTPROBE_WARNING, "%s", text_string(&text));
}

/*
 * For a trace of one process or command. If it did map the file, having no hits is nothing odd, and
 * is mentioned only if there is a namesake or another process that runs the file.
 */
static void explain_for_process(struct arena *arena, const struct silence *silence,
				const struct silent_probe *probe, bool was_mapped)
{
	const char *path = probe->files.at[0]->path, *namesake = NULL;
	const struct context *context = silence->context;
	struct bystanders others;
	TEXT(text, arena);

	text_addf(&text,
		  was_mapped ? "there were no hits in %s" : "the traced processes never mapped %s",
		  path);
	/* A wildcard matches something in most files. */
	if (probe->asked_point || !was_mapped)
		namesake = find_namesake(arena, silence, probe);
	if (namesake)
		text_addf(&text, "; they %s %s, which has '%s' too: %s probes that one",
			  was_mapped ? "also mapped" : "did map", namesake,
			  probe->asked_point ?: probe->text,
			  option_with(context, "sdtprobe_target_opts.file", namesake));
	/* Every process maps the C library, so naming those that do would not help. */
	others = namesake && !was_mapped ? (struct bystanders){}
					 : find_bystanders(arena, silence, probe);
	add_bystanders(&text, context, was_mapped ? &others.running : &others.using, "run it");
	if (!was_mapped || namesake || others.running.count)
		say(context, was_mapped ? SDTPROBE_NOTE : SDTPROBE_WARNING, "%s",
		    text_string(&text));
}

void explain_silence(const struct silence *silence)
{
	SCRATCH(scratch, silence->context->arena);
	struct map explained = {};

	vec_each(probe, &silence->probes) {
		bool was_mapped;

		if (!set_add(scratch, &explained, probe->files.at[0]->path))
			continue;
		was_mapped = has_file_of(silence->mapped, probe);
		if (silence->pid && (!was_mapped || silence->had_no_hits))
			explain_for_process(scratch, silence, probe, was_mapped);
		else if (!was_mapped && silence->had_no_hits)
			explain_for_system(scratch, silence, probe);
	}
}
