// SPDX-License-Identifier: LGPL-2.1-or-later
/* A program or a library as a target. The kernel is told of a place in it by a file offset. */
#include "base/clock.h"
#include "program/live_code.h"
#include "program/target.h"

static err_t locate_in_file(struct target *target, struct site *site, bool is_unsafe)
{
	if (!binary_offset_of(target->program->binary, site->address, &site->offset))
		return fail(
			SDTPROBE_EFILE,
			"%s has no bytes for address 0x%jx: it is truncated, or that is not code",
			target->name, (uintmax_t)site->address);
	return target->process && !is_unsafe
		       ? check_live_code(target->process, target->program, site->address)
		       : NULL;
}

/*
 * The GOT slot of the exported variable at @address in a library, or NULL. A copy relocation may
 * have moved such a variable into the executable, leaving the library's own unused. The slot points
 * to whichever is live.
 */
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

static err_t find_data_in_file(struct arena *arena, struct target *target, vaddr_t address,
			       const struct expr **live_address)
{
	const struct slot *slot = slot_of_variable(target->program, address);

	*live_address = expr_link_address(arena, slot ? slot->address : address);
	if (slot)
		*live_address = expr_offset(
			arena, expr_load(arena, *live_address, target->machine.word_size),
			(int64_t)(address - slot->value));
	return NULL;
}

static const struct target_kind user_kind = {
	.has_file_offsets = true,
	.has_linkage_tables = true,
	.has_markers = true,
	.locate = locate_in_file,
	.find_data = find_data_in_file,
};

struct target *user_target_new(struct binary *binary, const char *reach)
{
	const struct stat *status = &binary->status;
	struct arena *arena = binary->context->arena;
	struct probed_file file = {
		.path = binary->path,
		.kernel_path = binary->path,
		.descriptor_path = text_format(arena, "/proc/self/fd/%d", binary->fd),
		.reach = reach,
		.build_id = binary->build_id,
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = status->st_size,
		.modified_ns = nanoseconds(status->st_mtim),
	};
	struct stat there;

	/*
	 * If the path does not lead us to this file, as for one that is deleted or in a container,
	 * the kernel is given our descriptor of it.
	 */
	if (stat(binary->path, &there) || !same_file(status, &there))
		file.kernel_path = file.descriptor_path;
	else
		file.reach = binary->path;
	return arena_make(arena, struct target, .kind = &user_kind, .context = binary->context,
			  .name = binary->path, .arch = binary->arch, .machine = binary->machine,
			  .program = program_new(binary), .file = file);
}
