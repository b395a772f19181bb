// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel sets a uprobe in the mappings of its file, and steps the instruction that the file
 * has. So it never reaches code that a program has copied to anonymous memory, as node and php can
 * do to get huge pages. And where a program has patched its code in place, a probe would run the
 * old instruction and then go on in the middle of the new.
 */
#include "program/live_code.h"

#include <fcntl.h>
#include <unistd.h>

#define LONGEST_INSTRUCTION 16

static bool covers_offset(const struct mapping *mapping, struct file_offset offset)
{
	return offset.bytes - mapping->offset.bytes < mapping->end - mapping->start;
}

/*
 * Whether executable memory that is not the file's lies where @address would be loaded. @part is
 * any mapping that is left of the file, and shows by how much addresses were shifted at loading.
 */
static bool has_other_code(const struct process *process, const struct binary *binary,
			   const struct mapping *part, vaddr_t address)
{
	vec_each(segment, &binary->segments) {
		uint64_t bias =
			part->start - (segment->address - segment->offset + part->offset.bytes);
		bool is_in_part = covers_offset(part, (struct file_offset){ segment->offset }) ||
				  part->offset.bytes - segment->offset < segment->file_size;

		if (is_in_part &&
		    vec_find(other, &process->all,
			     other->is_executable && other->inode != part->inode &&
				     address + bias - other->start < other->end - other->start))
			return true;
	}
	return false;
}

/* Whether the process's memory at @live_address differs from the file's instruction at @address. */
static bool is_patched(const struct process *process, struct program *program, vaddr_t address,
		       uint64_t live_address)
{
	uint8_t live[LONGEST_INSTRUCTION];
	struct instruction own, found;
	SCRATCH(scratch, program->arena);
	SCOPED_FD(memory, open(text_format(scratch, "/proc/%d/mem", process->thread),
			       O_RDONLY | O_CLOEXEC));

	/* An instruction with a hazard is not compared: the loader or the kernel may change it. */
	if (memory < 0 || !program_decode(program, address, &own) || own.hazard ||
	    pread(memory, live, own.length, (off_t)live_address) != own.length ||
	    !memcmp(live, binary_bytes_at(program->binary, address).at, own.length))
		return false;
	/* A breakpoint is not a patch: it belongs to another probe, or to a debugger. */
	return !decode(program->decoder, (struct bytes){ live, own.length }, address, &found) ||
	       found.flow != FLOW_TRAP;
}

err_t check_live_code(const struct process *process, struct program *program, vaddr_t address)
{
	const struct mapping *file = process_mapping_of(process, program->binary), *code;
	struct file_offset offset;

	if (!file || !binary_offset_of(program->binary, address, &offset))
		return NULL;
	code = vec_find(each, &process->all,
			each->is_executable && each->inode == file->inode &&
				equal(each->path, file->path) && covers_offset(each, offset));
	if (code && is_patched(process, program, address,
			       code->start + (offset.bytes - code->offset.bytes)))
		return fail(
			SDTPROBE_EUNSAFE,
			"process %d has patched the instruction there, and a probe would run the "
			"file's in its place",
			process->pid);
	if (!code && vec_find(part, &process->all,
			      part->inode == file->inode && equal(part->path, file->path) &&
				      has_other_code(process, program->binary, part, address)))
		return with_hint(
			fail(SDTPROBE_EREFUSED,
			     "process %d has moved that code to anonymous memory, where no probe "
			     "reaches",
			     process->pid),
			"programs do that to get huge pages: restart it without, as by leaving out "
			"node's use-largepages or php's opcache.huge_code_pages");
	return NULL;
}
