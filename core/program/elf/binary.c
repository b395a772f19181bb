// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/binary.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program/elf/decompress.h"
#include "program/elf/sectionless.h"

/* The made-up address of a relocatable file's first section. 0 would look like discarded code. */
#define RELOCATABLE_BASE 0x10000
#define LONGEST_BUILD_ID 64

void end_elf(void *elf)
{
	elf_end(elf);
}

static struct bytes bytes_within(struct bytes image, uint64_t offset, uint64_t size)
{
	if (offset > image.size || size > image.size - offset)
		return (struct bytes){};
	return (struct bytes){ image.at + offset, size };
}

bool read_elf_note(struct reader *reader, struct elf_note *note)
{
	uint64_t owner_size = read_number(reader, 4), size = read_number(reader, 4);
	const uint8_t *owner;

	note->type = read_number(reader, 4);
	owner = read_skip(reader, (owner_size + 3) & ~UINT64_C(3));
	note->content = (struct bytes){ read_skip(reader, size), size };
	if (reader->overrun)
		return false;
	note->owner = owner_size && !owner[owner_size - 1] ? (const char *)owner : "";
	read_skip(reader, MINIMUM(-size & 3, reader->left));
	return true;
}

const char *find_build_id(struct arena *arena, struct reader notes)
{
	struct elf_note note;

	while (read_elf_note(&notes, &note))
		if (note.type == NT_GNU_BUILD_ID && equal(note.owner, "GNU") &&
		    note.content.size >= 2 && note.content.size <= LONGEST_BUILD_ID)
			return text_hex(arena, note.content.at, note.content.size);
	return NULL;
}

static void take_build_id(struct binary *binary, struct bytes notes)
{
	if (!binary->build_id)
		binary->build_id =
			find_build_id(binary->context->arena, binary_reader(binary, notes));
}

static err_t damaged(const struct binary *binary, const char *what)
{
	return fail(SDTPROBE_EFILE, "%s is truncated or damaged: %s", binary->path, what);
}

static err_t read_segments(struct binary *binary)
{
	GElf_Phdr dynamic = {}, frame_index = {};
	size_t count;

	if (elf_getphdrnum(binary->elf, &count))
		return damaged(binary, "its program headers cannot be read");
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(binary->elf, (int)i, &header))
			return damaged(binary, "its program headers cannot be read");
		if (header.p_type == PT_DYNAMIC)
			dynamic = header;
		if (header.p_type == PT_INTERP)
			binary->interpreter =
				string_at(string_table(bytes_within(binary->image, header.p_offset,
								    header.p_filesz)),
					  0);
		if (header.p_type == PT_TLS)
			binary->tls = header;
		if (header.p_type == PT_GNU_EH_FRAME)
			frame_index = header;
		if (header.p_type == PT_NOTE)
			take_build_id(binary, bytes_within(binary->image, header.p_offset,
							   header.p_filesz));
		if (header.p_type == PT_LOAD)
			vec_push(binary->context->arena, &binary->segments,
				 (struct segment){ .address = header.p_vaddr,
						   .offset = header.p_offset,
						   .file_size = header.p_filesz,
						   .memory_size = header.p_memsz,
						   .is_code = header.p_flags & PF_X,
						   .is_writable = header.p_flags & PF_W });
	}
	if (!binary->header.e_shoff)
		infer_sections(binary, &dynamic, &frame_index);
	return NULL;
}

/*
 * A kernel module has no segments, and all its sections start at address 0. Each loaded section
 * gets an address on a page of its own, and a segment, so that an address names one place.
 */
static void add_segment_for_section(struct binary *binary, struct section *section)
{
	GElf_Shdr *header = &section->header;
	const struct segment *last = binary->segments.count ? vec_last(&binary->segments) : NULL;

	header->sh_addr = last ? (last->address + last->memory_size + 4096) & ~UINT64_C(4095)
			       : RELOCATABLE_BASE;
	vec_push(binary->context->arena, &binary->segments,
		 (struct segment){ .address = header->sh_addr,
				   .offset = header->sh_offset,
				   .file_size = section_bytes(binary, section).size,
				   .memory_size = header->sh_size,
				   .is_code = header->sh_flags & SHF_EXECINSTR,
				   .is_writable = header->sh_flags & SHF_WRITE });
}

static err_t read_sections(struct binary *binary)
{
	size_t count, names;

	if (!binary->header.e_shoff)
		return NULL;
	if (elf_getshdrnum(binary->elf, &count) || elf_getshdrstrndx(binary->elf, &names) || !count)
		return damaged(binary, "its section headers lie past its end");
	for (size_t i = 0; i < count; i++) {
		struct section section = { .index = i };

		if (!gelf_getshdr(elf_getscn(binary->elf, i), &section.header))
			return damaged(binary, "its section headers cannot be read");
		section.name = elf_strptr(binary->elf, names, section.header.sh_name) ?: "";
		if (binary->header.e_type == ET_REL && (section.header.sh_flags & SHF_ALLOC))
			add_segment_for_section(binary, &section);
		if (section.header.sh_type == SHT_NOTE)
			take_build_id(binary, section_bytes(binary, &section));
		vec_push(binary->context->arena, &binary->sections, section);
	}
	return NULL;
}

struct strings script_interpreter(struct arena *arena, struct bytes start)
{
	char *line;

	if (start.size <= 2 || memcmp(start.at, "#!", 2) != 0)
		return (struct strings){};
	line = text_slice(arena, (const char *)start.at + 2, MINIMUM(start.size - 2, 256));
	return text_split(arena, strsep(&line, "\n"), " \t\r");
}

static err_t not_elf(const struct binary *binary)
{
	struct strings words = script_interpreter(binary->context->arena, binary->image);

	/* In "#!/usr/bin/env -S python3", the interpreter to name is python3. */
	if (words.count > 1 && ends_with(words.at[0], "/env"))
		words.at[0] = words.at[1 + (words.count > 2 && *words.at[1] == '-')];
	if (words.count)
		return with_hint(
			fail(SDTPROBE_EFILE, "%s is a script, run by %s", binary->path,
			     words.at[0]),
			"probe its interpreter: %s",
			option_with(binary->context, "sdtprobe_target_opts.file", words.at[0]));
	return fail(SDTPROBE_EFILE, "%s is %s", binary->path,
		    binary->image.size ? "not an ELF file" : "empty, not an ELF file");
}

static err_t read_headers(struct binary *binary)
{
	GElf_Ehdr *header = &binary->header;

	if (binary->image.size < SELFMAG || memcmp(binary->image.at, ELFMAG, SELFMAG) != 0)
		return not_elf(binary);
	elf_version(EV_CURRENT);
	errno = 0;
	binary->elf = elf_memory((char *)binary->image.at, binary->image.size);
	if (binary->elf)
		arena_defer(binary->context->arena, end_elf, binary->elf);
	else
		bail_out_if_exhausted();
	if (!binary->elf || !gelf_getehdr(binary->elf, header))
		return damaged(binary, "its ELF header cannot be read");
	binary->machine = (struct machine){ header->e_ident[EI_DATA] == ELFDATA2MSB,
					    header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4 };
	binary->arch = arch_of_elf(header->e_machine, binary->machine.word_size);
	/* Big-endian POWER has function descriptors in place of entry points. */
	if (!binary->arch || (header->e_machine == EM_PPC64 && binary->machine.big_endian))
		return fail(SDTPROBE_EFILE,
			    "%s is for an unsupported architecture (%u-bit, machine %u)",
			    binary->path, 8 * binary->machine.word_size, header->e_machine);
	TRY(read_segments(binary));
	return read_sections(binary);
}

static struct binary *binary_new(const struct context *context, int root, const char *path, int fd)
{
	return arena_make(context->arena, struct binary, .context = context,
			  .path = text_copy(context->arena, path), .root = root, .fd = fd);
}

err_t binary_of_bytes(const struct context *context, const char *name, struct bytes image,
		      struct binary **binary)
{
	*binary = binary_new(context, OUR_ROOT, name, -1);
	(*binary)->image = image;
	return read_headers(*binary);
}

err_t binary_adopt(const struct context *context, int root, const char *path, int fd,
		   struct binary **result)
{
	struct binary *binary;
	struct bytes *image;

	arena_own_fd(context->arena, fd);
	binary = *result = binary_new(context, root, path, fd);
	image = &binary->image;
	if (fstat(fd, &binary->status))
		return fail_errno("cannot read %s", path);
	if (binary->status.st_size) {
		/* libelf may write to an image in memory, so this is writable and private. */
		void *mapping = mmap(NULL, binary->status.st_size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_NORESERVE, fd, 0);

		if (mapping == MAP_FAILED) {
			bail_out_if_exhausted();
			return fail_errno("cannot map %s", path);
		}
		*image = (struct bytes){ mapping, binary->status.st_size };
		arena_own_mapping(context->arena, mapping, image->size);
	}
	binary->is_mapped = !strstr(base_name(path), ".ko.") || !compression_of(*image);
	if (!binary->is_mapped)
		TRY(decompress_stream(context->arena, path, *image, image));
	return read_headers(binary);
}

err_t binary_open(const struct context *context, int root, const char *path, struct binary **binary)
{
	const char *real = real_path(context->arena, root, path);
	int fd;

	TRY(open_regular(root, path, &fd));
	return binary_adopt(context, root, real, fd, binary);
}

const struct section *binary_section(const struct binary *binary, const char *name)
{
	return vec_find(section, &binary->sections, equal(section->name, name));
}

const struct section *binary_section_at(const struct binary *binary, size_t index)
{
	return index < binary->sections.count ? &binary->sections.at[index] : NULL;
}

struct bytes section_bytes(const struct binary *binary, const struct section *section)
{
	if (!section || section->header.sh_type == SHT_NOBITS)
		return (struct bytes){};
	return bytes_within(binary->image, section->header.sh_offset, section->header.sh_size);
}

Elf_Data *section_data(const struct binary *binary, const struct section *section, Elf_Type type)
{
	size_t size = section_bytes(binary, section).size;

	return size ? elf_getdata_rawchunk(binary->elf, (int64_t)section->header.sh_offset, size,
					   type)
		    : NULL;
}

const struct segment *binary_segment_at(const struct binary *binary, vaddr_t address)
{
	return vec_find(segment, &binary->segments,
			address >= segment->address &&
				address - segment->address < segment->memory_size);
}

bool binary_offset_of(const struct binary *binary, vaddr_t address, struct file_offset *offset)
{
	const struct segment *segment = binary_segment_at(binary, address);

	if (!segment || address - segment->address >= segment->file_size)
		return false;
	offset->bytes = segment->offset + (address - segment->address);
	return offset->bytes < binary->image.size;
}

bool binary_address_of(const struct binary *binary, struct file_offset offset, vaddr_t *address)
{
	const struct segment *segment = vec_find(
		each, &binary->segments,
		offset.bytes >= each->offset && offset.bytes - each->offset < each->file_size);

	if (segment)
		*address = segment->address + (offset.bytes - segment->offset);
	return segment;
}

struct bytes binary_bytes_at(const struct binary *binary, vaddr_t address)
{
	const struct segment *segment = binary_segment_at(binary, address);
	struct file_offset offset;

	if (!binary_offset_of(binary, address, &offset))
		return (struct bytes){};
	return (struct bytes){ binary->image.at + offset.bytes,
			       MINIMUM(segment->file_size - (address - segment->address),
				       binary->image.size - offset.bytes) };
}

/*
 * An executable segment may hold headers and constants too, so the sections decide if
 * there are any.
 */
bool binary_is_code(const struct binary *binary, vaddr_t address)
{
	const struct segment *segment = binary_segment_at(binary, address);

	if (!segment || !segment->is_code)
		return false;
	return binary->has_inferred_sections ||
	       vec_find(section, &binary->sections,
			(section->header.sh_flags & SHF_EXECINSTR) &&
				address - section->header.sh_addr < section->header.sh_size);
}

bool binary_is_debug_only(const struct binary *binary)
{
	const struct section *code =
		vec_find(section, &binary->sections, section->header.sh_flags & SHF_EXECINSTR);

	return code && code->header.sh_type == SHT_NOBITS;
}
