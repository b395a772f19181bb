// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/kernel_code.h"

#include <fcntl.h>
#include <unistd.h>

#define KCORE "/proc/kcore"
#define LARGEST_FUNCTION ((size_t)256 << 10)

struct kernel_code {
	int fd;
	struct VEC(GElf_Phdr) segments;
	struct decoder *decoder;
};

err_t kernel_code_open(struct arena *arena, const struct arch *arch, struct kernel_code **result)
{
	struct kernel_code *code = *result =
		arena_make(arena, struct kernel_code, .fd = open(KCORE, O_RDONLY | O_CLOEXEC));
	SCRATCH(scratch, arena);
	GElf_Phdr segment;
	Elf *elf;

	if (code->fd < 0)
		return fail_errno("cannot read the kernel's code in " KCORE);
	arena_own_fd(arena, code->fd);
	code->decoder = decoder_new(arena, arch, HOST_IS_BIG_ENDIAN);
	elf_version(EV_CURRENT);
	elf = elf_begin(code->fd, ELF_C_READ, NULL);
	arena_defer(scratch, end_elf, elf);
	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(arena, &code->segments, segment);
	return code->segments.count ? NULL : fail(SDTPROBE_EFILE, KCORE " describes no memory");
}

struct addresses kernel_code_targets(struct arena *arena, const struct kernel_code *code,
				     const struct symbol *function)
{
	const GElf_Phdr *segment =
		vec_find(each, &code->segments, function->address - each->p_vaddr < each->p_filesz);
	size_t size = MINIMUM(function->size, LARGEST_FUNCTION);
	uint8_t *bytes = arena_alloc(arena, size + 1, 1);
	struct addresses targets = {};
	struct instruction instruction;

	if (!segment || pread(code->fd, bytes, size,
			      (off_t)(segment->p_offset + function->address - segment->p_vaddr)) !=
				(ssize_t)size)
		return targets;
	for (size_t at = 0;
	     at < size && decode(code->decoder, (struct bytes){ bytes + at, size - at },
				 function->address + at, &instruction);
	     at += instruction.length)
		if (instruction.target && instruction.target - function->address >= size)
			vec_push(arena, &targets, instruction.target);
	return targets;
}
