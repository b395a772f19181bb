// SPDX-License-Identifier: LGPL-2.1-or-later
/* Programs and libraries as targets. */
#include "base/clock.h"
#include "elf/locate.h"
#include "emit/syntax.h"
#include "target/process.h"
#include "target/target.h"

static err_t locate_in_file(struct target *target, struct site *site, UNUSED bool is_unsafe)
{
	if (binary_offset_of(target->program->binary, site->address, &site->offset))
		return NULL;
	return fail(SDTPROBE_EFILE,
		    "%s has no bytes for address 0x%jx: it is truncated, or that is not code",
		    target->name, (uintmax_t)site->address);
}

/* The executable may hold a copy of a library's exported variable; the GOT knows which is live. */
static const struct slot *slot_of_variable(struct program *program, vaddr_t address)
{
	struct symbol_refs found;
	const struct slots *slots;

	if (program->binary->header.e_type != ET_DYN)
		return NULL;
	found = symbols_starting_before(program_symbols(program), address, false);
	if (!vec_find(each, &found,
		      (*each)->is_exported && address - (*each)->address < (*each)->size))
		return NULL;
	slots = program_slots(program);
	return vec_find(slot, slots, slot->is_got && slot->value == found.at[0]->address);
}

/*
 * The kernel's own form, @+OFFSET, reads the wrong memory on some kernels, such as
 * Debian's 6.1.176. So it is the last resort: for a return probe, whose program counter is the
 * caller's.
 */
static const struct fetch *memory_at(struct arena *arena, const struct target *target, vaddr_t site,
				     bool is_return_probe, vaddr_t address)
{
	static const struct fetch file_start = { .kind = FETCH_FILE_OFFSET };
	const char *counter = target->arch->program_counter;
	struct file_offset offset = {};

	if (target->program->binary->header.e_type == ET_EXEC)
		return fetch_memory(arena, NULL, (int64_t)address);
	if (counter && !is_return_probe)
		return fetch_memory(
			arena,
			arena_make(arena, struct fetch, .kind = FETCH_PLACE, .name = counter),
			(int64_t)(address - site));
	/* The kernel reads at the hit's address, less the probe's offset, plus this. */
	binary_offset_of(target->program->binary, site, &offset);
	return fetch_memory(arena, &file_start, (int64_t)(address - (site - offset.bytes)));
}

static err_t reach_in_file(struct arena *arena, struct target *target, vaddr_t site,
			   bool is_return_probe, vaddr_t address, const struct fetch **fetch)
{
	const struct slot *slot = slot_of_variable(target->program, address);
	*fetch = memory_at(arena, target, site, is_return_probe, slot ? slot->address : address);
	if (slot)
		*fetch = fetch_memory(arena, *fetch, (int64_t)(address - slot->value));
	return NULL;
}

static const struct target_ops user_ops = { locate_in_file, reach_in_file, NULL };

struct target *user_target_new(struct binary *binary, const char *reach)
{
	const struct stat *status = &binary->status;
	struct arena *arena = binary->context->arena;
	struct probed_file file = {
		.path = binary->path,
		.kernel_path = binary->path,
		.reach = reach,
		.build_id = binary->build_id,
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = status->st_size,
		.modified_ns = nanoseconds(status->st_mtim),
	};
	struct stat there;

	if (stat(binary->path, &there) || !same_file(status, &there))
		file.kernel_path = NULL;
	else
		file.reach = binary->path;
	if (!file.kernel_path || !is_plain_path(binary->path))
		file.kernel_path = text_format(arena, "/proc/self/fd/%d", binary->fd);
	return arena_make(arena, struct target, .ops = &user_ops, .context = binary->context,
			  .name = binary->path, .arch = binary->arch, .machine = binary->machine,
			  .program = program_new(binary), .file = file);
}

static struct targets needed_libraries(struct target_set *set, UNUSED const char *name)
{
	const struct binary *binary = set->all.at[0]->program->binary;
	struct binaries libraries = {};

	if (!set->needed.count)
		libraries = locate_needed(binary);
	vec_each(library, &libraries)
		vec_push(binary->context->arena, &set->needed, user_target_new(*library, NULL));
	return set->needed;
}

static err_t check_runnable(const struct binary *binary)
{
	if (binary->header.e_type == ET_EXEC || binary->header.e_type == ET_DYN)
		return NULL;
	return with_hint(fail(SDTPROBE_EFILE, "%s is %s, not a program or a shared library",
			      binary->path,
			      binary->header.e_type == ET_CORE ? "a core dump" : "an object file"),
			 "a kernel module is given with %s",
			 option_name(binary->context, "sdtprobe_target_opts.module"));
}

err_t open_file_targets(const struct context *context, const char *name, pid_t namespace_pid,
			struct target_set *set)
{
	struct binary *binary = NULL;
	const char *reach = NULL;
	struct process process;

	if (namespace_pid) {
		TRY(process_open(context, namespace_pid, &process));
		TRY(process_find_file(&process, name, &binary));
		if (!binary) {
			TRY(process_check_root(&process));
			TRY(locate_binary(context, process.root, name, &binary));
		}
		reach = process_reach(&process, binary->path);
	} else {
		TRY(locate_binary(context, OUR_ROOT, name, &binary));
	}
	TRY(check_runnable(binary));
	vec_push(context->arena, &set->all, user_target_new(binary, reach));
	set->group = group_for_file(context->arena, name);
	set->others = needed_libraries;
	return NULL;
}

err_t open_process_targets(const struct context *context, pid_t pid, const char *name,
			   struct target_set *set)
{
	struct binary *binary = NULL;
	struct process process;

	TRY(process_open(context, pid, &process));
	if (name) {
		TRY(process_find_file(&process, name, &binary));
		if (binary) {
			vec_push(context->arena, &set->all,
				 user_target_new(binary, process_reach(&process, binary->path)));
			set->group = group_for_file(context->arena, name);
			set->others = needed_libraries;
			return NULL;
		}
		/* The name may be a link to a mapped file, and could not be followed. */
		TRY(process_check_root(&process));
		return with_hint(
			fail(SDTPROBE_ENOTFOUND, "process %d has not mapped %s", pid, name),
			"to find a file as the process would, give %s",
			option_with(context, "sdtprobe_target_opts.namespace_pid",
				    text_format(context->arena, "%d", pid)));
	}
	vec_each(mapping, &process.files) {
		err_t error = process_open_file(&process, mapping, &binary);

		if (error && mapping == process.files.at)
			return error;
		if (error)
			say(context, SDTPROBE_DETAIL, "%s", error_text(context->arena, error));
		else
			vec_push(context->arena, &set->all,
				 user_target_new(binary, process_reach(&process, binary->path)));
	}
	return set->all.count
		       ? NULL
		       : fail(SDTPROBE_ENOTFOUND,
			      "process %d maps no files: it is a kernel thread, or has ended", pid);
}
