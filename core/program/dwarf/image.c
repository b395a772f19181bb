// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens a file's DWARF with libdw, decompressing and relocating it first where that is needed.
 *
 * Given a compressed file, libdw 0.188 inflates every debug section on opening, one after another,
 * with zlib. That can take longer than the query, which may never look at lines or locations. It
 * also knows no zstd, and does not apply the relocations without which the DWARF of a kernel module
 * is wrong.
 *
 * libdw does accept an ELF file in memory, and reads the contents of most sections only when it
 * needs them. So for such a file we build one, with room for each section that we use at its full
 * size:
 *
 *   ELF header, section headers    HEADERS_ROOM bytes
 *   section names                  NAMES_ROOM bytes
 *   .debug_info, .debug_str, ...   IMAGE_CORE: filled in before libdw sees the file
 *   .debug_line                    IMAGE_LINES: zeroes until image_need()
 *   .debug_loclists                IMAGE_LOCATIONS: zeroes until image_need()
 *
 * The memory is an anonymous mapping, so room that is never filled costs next to nothing. Each
 * section starts a page, so that expansion.c, which fills them in, can map one from the disk cache.
 *
 * A file that exists only in memory takes the same route. An ordinary file is handed to libdw as it
 * is, and then image_need() has nothing to do.
 */
#include "program/dwarf/image.h"

#include <errno.h>
#include <unistd.h>

#include "program/dwarf/expansion.h"
#include "program/elf/dynamic.h"

#define SMALLEST_CACHED_INFO ((size_t)1 << 20)

/* The names follow ".debug_". expansion.c relies on .debug_info being the first. */
static const struct {
	const char *name;
	enum image_part part;
} used_sections[] = {
	{ "info", IMAGE_CORE },	    { "types", IMAGE_CORE },	     { "abbrev", IMAGE_CORE },
	{ "str", IMAGE_CORE },	    { "line_str", IMAGE_CORE },	     { "str_offsets", IMAGE_CORE },
	{ "addr", IMAGE_CORE },	    { "aranges", IMAGE_CORE },	     { "ranges", IMAGE_CORE },
	{ "rnglists", IMAGE_CORE }, { "frame", IMAGE_CORE },	     { "line", IMAGE_LINES },
	{ "loc", IMAGE_LOCATIONS }, { "loclists", IMAGE_LOCATIONS }, { "names", IMAGE_CORE },
};

/* Writes ELF headers in the file's own word size and byte order. What it skips stays zero. */
struct writer {
	uint8_t *at;
	struct machine machine;
};

static void put_number(struct writer *writer, uint64_t value, size_t size)
{
	write_number(writer->at, value, size, writer->machine.big_endian);
	writer->at += size;
}

static void put_elf_header(struct writer *writer, const struct binary *file, size_t section_count)
{
	size_t word = writer->machine.word_size;
	size_t header_size = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);

	writer->at = mempcpy(writer->at, file->header.e_ident, EI_NIDENT);
	put_number(writer, ET_DYN, 2);
	put_number(writer, file->header.e_machine, 2);
	put_number(writer, EV_CURRENT, 4);
	writer->at += 2 * word; /* no entry point, no program headers */
	put_number(writer, header_size, word);
	put_number(writer, file->header.e_flags, 4);
	put_number(writer, header_size, 2);
	writer->at += 4; /* e_phentsize, e_phnum */
	put_number(writer, word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
	put_number(writer, section_count, 2);
	put_number(writer, section_count - 1, 2); /* e_shstrndx: the names are the last section */
}

static void put_section_header(struct writer *writer, size_t name, uint32_t type, size_t offset,
			       size_t size)
{
	size_t word = writer->machine.word_size;

	put_number(writer, name, 4);
	put_number(writer, type, 4);
	writer->at += 2 * word; /* sh_flags, sh_addr */
	put_number(writer, offset, word);
	put_number(writer, size, word);
	writer->at += 8 + 2 * word; /* sh_link, sh_info, sh_addralign, sh_entsize */
}

static const struct section *debug_section(const struct binary *file, const char *name)
{
	return vec_find(section, &file->sections,
			equal(after_prefix(section->name, ".debug_")
				      ?: after_prefix(section->name, ".zdebug_"),
			      name));
}

/* Enough for all of used_sections. */
#define HEADERS_ROOM ((size_t)2048)
#define NAMES_ROOM ((size_t)512)

static size_t whole_pages(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);

	return (size + page - 1) / page * page;
}

/* Writes the headers and gives each pending section its place, but fills none of them in. */
static Elf *build_elf_in_memory(struct dwarf_image *image, size_t content_size)
{
	size_t size = whole_pages(HEADERS_ROOM + NAMES_ROOM) + content_size;
	uint8_t *start = map_room_for_sections(image->file->context->arena, size);
	uint8_t *place = start + whole_pages(HEADERS_ROOM + NAMES_ROOM);
	char *names = (char *)start + HEADERS_ROOM, *name = names + 1;
	struct writer writer = { start, image->file->machine };

	put_elf_header(&writer, image->file, image->pending.count + 2);
	put_section_header(&writer, 0, SHT_NULL, 0, 0);
	vec_each(pending, &image->pending) {
		put_section_header(&writer, name - names, SHT_PROGBITS, place - start,
				   pending->packed.size);
		/* The name loses the z of .zdebug_, or libdw would try to inflate the section. */
		name = stpcpy(stpcpy(name, "."), strstr(pending->section->name, "debug_")) + 1;
		pending->place = place;
		place += whole_pages(pending->packed.size);
	}
	put_section_header(&writer, 0, SHT_STRTAB, HEADERS_ROOM, name - names);
	return elf_memory((char *)start, size);
}

err_t image_need(struct dwarf_image *image, enum image_part part)
{
	const struct binary *file = image->file;

	if (vec_find(pending, &image->pending, pending->part == part && !pending->is_expanded))
		expand_sections(image, part);
	vec_each(pending, &image->pending) {
		err_t error = NULL;

		if (pending->is_filled || pending->part != part)
			continue;
		pending->is_filled = true;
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

/* The very bytes that libdw reads, so that a DIE has one address for libdw and for skim.c. */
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
 * Opens a compressed file that has a package of split DWARF (FILE.dwp) beside it. NULL if there is
 * no package, or if this fails.
 *
 * libdw finds the package by way of the file's descriptor, which an ELF file in memory lacks. So
 * here libelf decompresses the sections. That is slower, but such a file holds little more than
 * skeleton units.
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
		Elf_Scn *scn = elf_getscn(elf, section->index);
		GElf_Chdr header;

		if (!is_compressed(section))
			continue;
		if (!gelf_getchdr(scn, &header) || header.ch_size > room ||
		    elf_compress(scn, 0, 0) < 0) {
			elf_end(elf);
			return NULL;
		}
		room -= header.ch_size;
	}
	return elf;
}

/* Leaves image->pending empty unless the file is rebuilt in memory. */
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
		size += whole_pages(pending.packed.size);
		vec_push(file->context->arena, &image->pending, pending);
	}
	/* Even a section that we do not use counts, since libdw would inflate it on opening. */
	must_rebuild |= !!vec_find(section, &file->sections, is_compressed(section));
	/* Use the descriptor if possible: libdw needs it to find .dwo files beside this one. */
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
	*elf = build_elf_in_memory(image, size);
	return NULL;
}

static __attribute__((noreturn)) void libdw_is_out_of_memory(void)
{
	out_of_memory();
}

/* A small file is read quickly anyway. The DWARF of a module depends on how it is relocated. */
static void open_disk_cache(struct dwarf_image *image)
{
	const struct binary *file = image->file;
	const struct section *info = debug_section(file, "info");
	struct packed_section packed;

	if (info && file->is_mapped && file->header.e_type != ET_REL &&
	    !failed(section_packing(file, info, &packed)) && packed.size >= SMALLEST_CACHED_INFO)
		image->cache = disk_cache_open(file->context, file->build_id,
					       file_identity(file->context->arena, &file->status));
}

err_t image_open(const struct binary *file, struct dwarf_image *image)
{
	struct arena *arena = file->context->arena;
	Elf *elf = NULL;

	*image = (struct dwarf_image){ .file = file };
	errno = 0;
	TRY(open_elf(image, &elf));
	if (!elf) {
		bail_out_if_exhausted();
		return fail(SDTPROBE_EFILE, "cannot read %s: %s", file->path, elf_errmsg(-1));
	}
	arena_defer(arena, end_elf, elf);
	open_disk_cache(image);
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
	image->names = bytes_for_libdw(image, elf, "names");
	image->has_indexed_forms = image->str_offsets.size || debug_section(file, "addr");
	/* libdw 0.188 would read past the end of a string table whose last NUL is missing. */
	if (string_table(image->str).size != image->str.size ||
	    string_table(image->line_str).size != image->line_str.size)
		return fail(SDTPROBE_EFILE, "the DWARF of %s is damaged: its strings do not end",
			    file->path);
	image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!image->dwarf)
		bail_out_if_exhausted();
	if (!image->dwarf && image->info.size)
		return fail(SDTPROBE_EFILE, "the DWARF of %s is damaged: %s", file->path,
			    dwarf_errmsg(-1));
	if (!image->dwarf)
		return fail(SDTPROBE_EFILE, "%s holds no DWARF that libdw can open", file->path);
	arena_defer(arena, end_dwarf, image->dwarf);
	dwarf_new_oom_handler(image->dwarf, libdw_is_out_of_memory);
	return NULL;
}
