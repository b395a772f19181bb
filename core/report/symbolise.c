// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/symbolise.h"

#include <sys/auxv.h>

#include "program/elf/names.h"
#include "report/value.h"

#define MOST_FILES 512

/* Its address is stored for a file that could not be opened, so that it is tried only once. */
static struct target unreadable;

/* Ours is the same as that of any other 64-bit process. */
static struct target *open_vdso(const struct context *context, const struct mapping *mapping)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it
	const uint8_t *start = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
	struct bytes image = { start, mapping->end - mapping->start };
	struct binary *binary;

	if (!image.at || sizeof(long) < 8)
		return &unreadable;
	image.at = arena_copy(context->arena, image.at, image.size);
	return failed(binary_of_bytes(context, VDSO, image, &binary))
		       ? &unreadable
		       : user_target_new(binary, NULL);
}

/* Opens a mapped file: in the process's root, in ours, or through the link to the mapping. */
static struct target *open_target(struct symboliser *symboliser, struct arena *scratch,
				  const struct mapped_file *file)
{
	const struct mapping *mapping = &file->mapping;
	pid_t pid = live_thread_of(scratch, symboliser->task->pid);
	const char *paths[] = { text_format(scratch, "/proc/%d/root%s", pid, mapping->path),
				mapping->path, mapping_link(scratch, pid, mapping) };

	/*
	 * A path may lead to another file by now, and a wrong name is worse than none. So check the
	 * build id, or else the inode.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct binary *binary;
		int fd;

		if (failed(open_regular(OUR_ROOT, paths[i], &fd)) ||
		    failed(binary_adopt(symboliser->context, OUR_ROOT, mapping->path, fd, &binary)))
			continue;
		if (file->build_id
			    ? binary->build_id && after_prefix(binary->build_id, file->build_id)
			    : !mapping->inode || mapping->inode == binary->status.st_ino)
			return user_target_new(binary, NULL);
	}
	return &unreadable;
}

static const char *key_of_file(struct arena *arena, const char *build_id, uint64_t inode,
			       const char *path)
{
	return build_id ?: text_format(arena, "%ju%s", (uintmax_t)inode, path);
}

void symboliser_add_target(struct symboliser *symboliser, struct target *target)
{
	struct arena *arena = symboliser->context->arena;
	const struct probed_file *file = &target->file;

	if (file->build_id)
		*map_place(arena, &symboliser->targets, file->build_id) = target;
	*map_place(arena, &symboliser->targets, key_of_file(arena, NULL, file->inode, file->path)) =
		target;
}

static struct target *target_of(struct symboliser *symboliser, const struct mapped_file *file)
{
	struct arena *arena = symboliser->context->arena;
	SCRATCH(scratch, arena);
	const char *key =
		key_of_file(scratch, file->build_id, file->mapping.inode, file->mapping.path);
	struct target *target = map_get(&symboliser->targets, key);

	/* A 32-bit process has another, which we do not have. */
	if (is_vdso(&file->mapping) && file->mapping.start <= UINT32_MAX)
		return NULL;
	if (!target && symboliser->targets.count < MOST_FILES) {
		target = is_vdso(&file->mapping) ? open_vdso(symboliser->context, &file->mapping)
						 : open_target(symboliser, scratch, file);
		*map_place(arena, &symboliser->targets, text_copy(arena, key)) = target;
	}
	return target == &unreadable ? NULL : target;
}

struct target *symboliser_target_at(struct symboliser *symboliser, uint64_t address,
				    vaddr_t *linked)
{
	const struct mapped_file *file = task_mapping(symboliser->tasks, symboliser->task, address);
	struct target *target = file ? target_of(symboliser, file) : NULL;

	return target && binary_address_of(target->program->binary,
					   (struct file_offset){ address - file->mapping.start +
								 file->mapping.offset.bytes },
					   linked)
		       ? target
		       : NULL;
}

const char *symboliser_name(struct symboliser *symboliser, const struct symbol *symbol)
{
	struct arena *arena = symboliser->context->arena;
	void **known = map_place_number(arena, &symboliser->names, (uintptr_t)symbol);

	if (!*known)
		*known = (void *)shown_name(arena, symbol->name);
	return *known;
}

const struct symbol *kernel_function_at(struct symboliser *symboliser, uint64_t address)
{
	struct kallsyms *kallsyms;

	return address >> 63 && !failed(kernel_symbols(symboliser->kernel, &kallsyms)) &&
			       !kallsyms->is_hidden
		       ? symbols_function_at(&kallsyms->all, address)
		       : NULL;
}

bool symbolise(uint64_t address, uint64_t within, struct text *name, void *data)
{
	struct symboliser *symboliser = data;
	vaddr_t linked = within;
	struct target *target = symboliser_target_at(symboliser, within, &linked);
	const struct symbol *symbol = target ? symbols_function_at(target_symbols(target), linked)
					     : kernel_function_at(symboliser, within);

	address = linked + (address - within);
	if (symbol)
		text_add_place(name, symboliser_name(symboliser, symbol),
			       address - symbol->address);
	else if (target)
		text_add_place(name, base_name(target->name), address);
	return symbol || target;
}
