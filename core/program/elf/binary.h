/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An ELF file, mapped into memory: its headers, segments and sections, and the conversion between
 * addresses and file offsets. Everything lives until the context's arena ends.
 */
#pragma once

#include <gelf.h>

#include "base/address.h"
#include "base/context.h"
#include "base/file.h"
#include "program/arch/arch.h"

/* The most that any compressed file or section may expand to. */
#define LARGEST_EXPANSION ((size_t)1 << 30)

/* A PT_LOAD segment. A kernel module has none, so each of its loaded sections stands for one. */
struct segment {
	vaddr_t address;
	uint64_t offset, file_size, memory_size;
	bool is_code, is_writable;
};

struct section {
	const char *name;
	size_t index;
	GElf_Shdr header; /* in a relocatable file, sh_addr is made up */
};

struct binary {
	const struct context *context;
	const char *path; /* as seen from within root */
	int root;	  /* OUR_ROOT, or another root folder, as in base/file.h */
	int fd;		  /* -1 if it came from binary_of_bytes() */
	struct stat status;
	struct bytes image; /* the whole file; a compressed module's, once expanded */
	bool is_mapped;	    /* the image is a mapping of the file, and not a copy */
	Elf *elf;
	GElf_Ehdr header;
	const struct arch *arch;
	struct machine machine;
	const char *build_id;	 /* in hex, or NULL */
	const char *interpreter; /* the dynamic loader that it names, or NULL */
	GElf_Phdr tls;		 /* its PT_TLS segment; zeroes if it has none */
	struct VEC(struct segment) segments;
	struct VEC(struct section) sections;
	/*
	 * The file has no section headers, and sectionless.c has reconstructed a few. The section
	 * indexes in its symbols do not refer to those.
	 */
	bool has_inferred_sections;
};

err_t binary_open(const struct context *context, int root, const char *path,
		  struct binary **binary);
/* The same for a file that is open already. The arena takes over @fd, even on failure. */
err_t binary_adopt(const struct context *context, int root, const char *path, int fd,
		   struct binary **binary);
/* The same for an image in memory, which must outlive the binary. @name is for messages. */
err_t binary_of_bytes(const struct context *context, const char *name, struct bytes image,
		      struct binary **binary);

struct binaries VEC(struct binary *);

/* The words of a script's #! line; none if @start is not the start of a script. */
struct strings script_interpreter(struct arena *arena, struct bytes start);

/* A section by its name or by its index, or NULL. */
const struct section *binary_section(const struct binary *binary, const char *name);
const struct section *binary_section_at(const struct binary *binary, size_t index);
/* Empty for NULL, and for a section that has no bytes or lies outside the file. */
struct bytes section_bytes(const struct binary *binary, const struct section *section);

/* For gelf_getsym() and its like; NULL where section_bytes() is empty. */
Elf_Data *section_data(const struct binary *binary, const struct section *section, Elf_Type type);

/* The segment whose memory holds @address, or NULL. */
const struct segment *binary_segment_at(const struct binary *binary, vaddr_t address);
/* These are false for a place that is not both in the file and in memory, such as .bss. */
bool binary_offset_of(const struct binary *binary, vaddr_t address, struct file_offset *offset);
bool binary_address_of(const struct binary *binary, struct file_offset offset, vaddr_t *address);
/* From @address to the end of its segment; empty if the file has no bytes for it. */
struct bytes binary_bytes_at(const struct binary *binary, vaddr_t address);
bool binary_is_code(const struct binary *binary, vaddr_t address);
/* Whether the code was left out, as objcopy --only-keep-debug does. */
bool binary_is_debug_only(const struct binary *binary);

static inline struct reader binary_reader(const struct binary *binary, struct bytes bytes)
{
	return reader_of(bytes, binary->machine.big_endian);
}

/* elf_end(), with the signature that arena_defer() needs. */
void end_elf(void *elf);

struct elf_note {
	const char *owner;
	uint32_t type;
	struct bytes content;
};

/* Reads the next ELF note of a section or segment. False at the end, or if it is cut short. */
bool read_elf_note(struct reader *reader, struct elf_note *note);
/* The GNU build id among some ELF notes, in hex; or NULL. */
const char *find_build_id(struct arena *arena, struct reader notes);
