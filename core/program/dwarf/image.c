// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/dwarf/image.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/parallel.h"
#include "program/loader/dynamic.h"

#define HUGE_PAGE ((size_t)2 << 20)

static const struct {
	const char *name;
	enum image_part part;
} used_sections[] = {
	{ "info", IMAGE_CORE },	    { "types", IMAGE_CORE },	     { "abbrev", IMAGE_CORE },
	{ "str", IMAGE_CORE },	    { "line_str", IMAGE_CORE },	     { "str_offsets", IMAGE_CORE },
	{ "addr", IMAGE_CORE },	    { "aranges", IMAGE_CORE },	     { "ranges", IMAGE_CORE },
	{ "rnglists", IMAGE_CORE }, { "frame", IMAGE_CORE },	     { "line", IMAGE_LINES },
	{ "loc", IMAGE_LOCATIONS }, { "loclists", IMAGE_LOCATIONS },
};

struct writer {
	uint8_t *at;
	struct machine machine;
};

static void put(struct writer *writer, uint64_t value, size_t size)
{
	write_number(writer->at, value, size, writer->machine.big_endian);
	writer->at += size;
}

static void put_elf_header(struct writer *writer, const struct binary *file, size_t section_count)
{
	size_t word = writer->machine.word_size;
	size_t header_size = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);

	writer->at = mempcpy(writer->at, file->header.e_ident, EI_NIDENT);
	put(writer, ET_DYN, 2);
	put(writer, file->header.e_machine, 2);
	put(writer, EV_CURRENT, 4);
	writer->at += 2 * word; /* no entry point, no program headers */
	put(writer, header_size, word);
	put(writer, file->header.e_flags, 4);
	put(writer, header_size, 2);
	writer->at += 4;
	put(writer, word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
	put(writer, section_count, 2);
	put(writer, section_count - 1, 2); /* the names come last */
}

static void put_section_header(struct writer *writer, size_t name, uint32_t type, size_t offset,
			       size_t size)
{
	size_t word = writer->machine.word_size;

	put(writer, name, 4);
	put(writer, type, 4);
	writer->at += 2 * word;
	put(writer, offset, word);
	put(writer, size, word);
	writer->at += 8 + 2 * word;
}

static const struct section *debug_section(const struct binary *file, const char *name)
{
	return vec_find(section, &file->sections,
			equal(after_prefix(section->name, ".debug_")
				      ?: after_prefix(section->name, ".zdebug_"),
			      name));
}

/* Huge pages spare thousands of faults while a section is inflated. */
static uint8_t *map_zeroes(struct arena *arena, size_t size)
{

	uint8_t *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		out_of_memory();
	arena_own_mapping(arena, start, size + HUGE_PAGE);
	start += -(uintptr_t)start & (HUGE_PAGE - 1);
	madvise(start, size & ~(HUGE_PAGE - 1), MADV_HUGEPAGE);
	return start;
}

#define HEADERS_ROOM ((size_t)2048)
#define NAMES_ROOM ((size_t)512)

static Elf *rebuild(struct dwarf_image *image, size_t content_size)
{
	size_t size = HEADERS_ROOM + NAMES_ROOM + content_size;
	uint8_t *start = map_zeroes(image->file->context->arena, size);
	uint8_t *place = start + HEADERS_ROOM + NAMES_ROOM;
	char *names = (char *)start + HEADERS_ROOM, *name = names + 1;
	struct writer writer = { start, image->file->machine };

	put_elf_header(&writer, image->file, image->pending.count + 2);
	put_section_header(&writer, 0, SHT_NULL, 0, 0);
	vec_each(pending, &image->pending) {
		put_section_header(&writer, name - names, SHT_PROGBITS, place - start,
				   pending->packed.size);
		name = stpcpy(stpcpy(name, "."), strstr(pending->section->name, "debug_")) + 1;
		pending->place = place;
		place += (pending->packed.size + 7) & ~(size_t)7;
	}
	put_section_header(&writer, 0, SHT_STRTAB, HEADERS_ROOM, name - names);
	return elf_memory((char *)start, size);
}

static void expand(struct pending_section *pending)
{
	if (!pending->is_expanded)
		pending->is_damaged = !section_expand(&pending->packed, pending->place);
	pending->is_expanded = true;
}

struct expansion {
	struct pending_section *sections;
	atomic_bool is_first_done;
};

/*
 * The first, .debug_info, takes the longest. What is done meanwhile costs no
 * time, needed or not.
 */
static void expand_piece(UNUSED struct arena *own, size_t index, void *data)
{
	struct expansion *expansion = data;
	struct pending_section *pending = &expansion->sections[index];

	if (pending->part == IMAGE_CORE ||
	    (!expansion->is_first_done &&
	     pending->packed.size < expansion->sections->packed.size / 3))
		expand(pending);
	if (!index)
		expansion->is_first_done = true;
}

static void expand_side_by_side(struct dwarf_image *image)
{
	if (image->pending.count)
		run_pieces(image->file->context->arena, threads_for(image->pending.at->packed.size),
			   image->pending.count, expand_piece,
			   &(struct expansion){ .sections = image->pending.at });
}

err_t image_need(struct dwarf_image *image, enum image_part part)
{
	const struct binary *file = image->file;

	vec_each(pending, &image->pending) {
		err_t error = NULL;

		if (pending->is_filled || pending->part != part)
			continue;
		pending->is_filled = true;
		expand(pending);
		if (pending->is_damaged)
			error = fail(SDTPROBE_EFILE,
				     "%s of %s is damaged: it cannot be decompressed",
				     pending->section->name, file->path);
		else if (file->header.e_type == ET_REL)
			error = relocate_section(file, pending->section, pending->place,
						 pending->packed.size);
		if (error) {
			memset(pending->place, 0, pending->packed.size);
			return error;
		}
	}
	return NULL;
}

static void end_dwarf(void *dwarf)
{
	dwarf_end(dwarf);
}

/* The very bytes that libdw reads, so that the address of a DIE means the same to both. */
static struct bytes bytes_for_libdw(const struct dwarf_image *image, Elf *elf, const char *name)
{
	const struct section *section = debug_section(image->file, name);
	const struct pending_section *pending =
		vec_find(each, &image->pending, each->section == section);
	Elf_Data *data;

	if (pending)
		return (struct bytes){ pending->place, pending->packed.size };
	data = section ? elf_getdata(elf_getscn(elf, section->index), NULL) : NULL;
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){};
}

static bool is_compressed(const struct section *section)
{
	return (section->header.sh_flags & SHF_COMPRESSED) ||
	       after_prefix(section->name, ".zdebug_");
}

/*
 * libdw finds a .dwp by way of the descriptor, which a rebuilt image lacks. So a file that has a
 * package beside it is decompressed by libelf. That is slower, but the file holds little more than
 * skeletons.
 */
static Elf *open_beside_package(const struct binary *file)
{
	size_t room = LARGEST_EXPANSION;
	struct stat status;
	Elf *elf;

	if (file->header.e_type == ET_REL || file->fd < 0 ||
	    stat(text_format(file->context->arena, "%s.dwp", file->path), &status))
		return NULL;
	elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	vec_each(section, &file->sections) {
		Elf_Scn *own = elf_getscn(elf, section->index);
		GElf_Chdr header;

		if (!is_compressed(section))
			continue;
		if (!gelf_getchdr(own, &header) || header.ch_size > room ||
		    elf_compress(own, 0, 0) < 0) {
			elf_end(elf);
			return NULL;
		}
		room -= header.ch_size;
	}
	return elf;
}

static err_t open_elf(struct dwarf_image *image, Elf **elf)
{
	const struct binary *file = image->file;
	bool must_rebuild = file->header.e_type == ET_REL || file->fd < 0;
	size_t size = 0;

	for (size_t i = 0; i < ARRAY_SIZE(used_sections); i++) {
		struct pending_section pending = { .section = debug_section(file,
									    used_sections[i].name),
						   .part = used_sections[i].part };

		if (!pending.section)
			continue;
		TRY(section_packing(file, pending.section, &pending.packed));
		size += pending.packed.size + 8;
		vec_push(file->context->arena, &image->pending, pending);
	}
	/* Any compressed section at all: libdw would inflate it, whatever its size. */
	must_rebuild |= !!vec_find(section, &file->sections, is_compressed(section));
	/* With a descriptor, libdw finds .dwo files beside this one. */
	*elf = must_rebuild ? open_beside_package(file)
			    : elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	if (*elf || !must_rebuild) {
		image->pending.count = 0;
		return NULL;
	}
	if (size > LARGEST_EXPANSION)
		return fail(SDTPROBE_EFILE,
			    "the DWARF of %s would expand past the limit of %zu MiB", file->path,
			    LARGEST_EXPANSION >> 20);
	*elf = rebuild(image, size);
	return NULL;
}

static __attribute__((noreturn)) void libdw_is_out_of_memory(void)
{
	out_of_memory();
}

err_t image_open(const struct binary *file, struct dwarf_image *image)
{
	struct arena *arena = file->context->arena;
	Elf *elf = NULL;

	*image = (struct dwarf_image){ .file = file };
	errno = 0;
	TRY(open_elf(image, &elf));
	if (!elf) {
		unwind_if_exhausted();
		return fail(SDTPROBE_EFILE, "cannot read %s: %s", file->path, elf_errmsg(-1));
	}
	arena_defer(arena, end_elf, elf);
	expand_side_by_side(image);
	TRY(image_need(image, IMAGE_CORE));
	image->info = bytes_for_libdw(image, elf, "info");
	image->abbrev = bytes_for_libdw(image, elf, "abbrev");
	image->str = bytes_for_libdw(image, elf, "str");
	image->line_str = bytes_for_libdw(image, elf, "line_str");
	image->str_offsets = bytes_for_libdw(image, elf, "str_offsets");
	image->aranges = bytes_for_libdw(image, elf, "aranges");
	image->line = bytes_for_libdw(image, elf, "line");
	image->loclists = bytes_for_libdw(image, elf, "loclists");
	image->loc = bytes_for_libdw(image, elf, "loc");
	image->has_indexed_forms = image->str_offsets.size || debug_section(file, "addr");
	/* libdw 0.188 would read past the end of such a table. */
	if (string_table(image->str).size != image->str.size ||
	    string_table(image->line_str).size != image->line_str.size)
		return fail(SDTPROBE_EFILE, "the DWARF of %s is damaged: its strings do not end",
			    file->path);
	image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!image->dwarf)
		unwind_if_exhausted();
	if (!image->dwarf && image->info.size)
		return fail(SDTPROBE_EFILE, "the DWARF of %s is damaged: %s", file->path,
			    dwarf_errmsg(-1));
	if (!image->dwarf)
		return fail(SDTPROBE_EFILE, "%s holds no DWARF that libdw can open", file->path);
	arena_defer(arena, end_dwarf, image->dwarf);
	dwarf_new_oom_handler(image->dwarf, libdw_is_out_of_memory);
	return NULL;
}
