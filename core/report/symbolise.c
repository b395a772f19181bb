// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report/symbolise.h"

#include "program/elf/names.h"
#include "report/value.h"

#define MOST_PROGRAMS 256

/* Its address is stored for a file that could not be opened, so that it is tried only once. */
static struct program unreadable;

/* Opens a mapped file: in the process's root, in ours, or through the link to the mapping. */
static struct program *open_program(struct symboliser *symboliser, struct arena *scratch,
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
			return program_new(binary);
	}
	return &unreadable;
}

static struct program *program_of(struct symboliser *symboliser, struct arena *scratch,
				  const struct mapped_file *file)
{
	const char *key = file->build_id
				  ?: text_format(scratch, "%ju%s", (uintmax_t)file->mapping.inode,
						 file->mapping.path);
	struct program *program = map_get(&symboliser->programs, key);
	struct arena *arena = symboliser->context->arena;

	if (!program && symboliser->programs.count < MOST_PROGRAMS) {
		program = open_program(symboliser, scratch, file);
		*map_place(arena, &symboliser->programs, text_copy(arena, key)) = program;
	}
	return program == &unreadable ? NULL : program;
}

static bool add_name(struct symboliser *symboliser, const struct symbol *symbol, vaddr_t address,
		     struct text *name)
{
	struct arena *arena = symboliser->context->arena;
	void **known =
		symbol ? map_place_number(arena, &symboliser->names, (uintptr_t)symbol) : NULL;

	if (!known)
		return false;
	if (!*known)
		*known = (void *)shown_name(arena, symbol->name);
	text_add_place(name, *known, address - symbol->address);
	return true;
}

static bool name_in_kernel(struct symboliser *symboliser, uint64_t address, uint64_t within,
			   struct text *name)
{
	struct kallsyms *kallsyms;

	return address >> 63 && !failed(kernel_symbols(symboliser->kernel, &kallsyms)) &&
	       !kallsyms->is_hidden &&
	       add_name(symboliser, symbols_function_at(&kallsyms->all, within), address, name);
}

bool symbolise(uint64_t address, uint64_t within, struct text *name, void *data)
{
	struct symboliser *symboliser = data;
	const struct mapped_file *file = task_mapping(symboliser->tasks, symboliser->task, within);
	struct program *program;
	vaddr_t linked;

	if (!file)
		return name_in_kernel(symboliser, address, within, name);
	program = program_of(symboliser, name->arena, file);
	if (!program || !binary_address_of(program->binary,
					   (struct file_offset){ within - file->mapping.start +
								 file->mapping.offset.bytes },
					   &linked))
		return false;
	address = linked + (address - within);
	if (!add_name(symboliser, symbols_function_at(program_symbols(program), linked), address,
		      name))
		text_add_place(name, base_name(file->mapping.path), address);
	return true;
}
