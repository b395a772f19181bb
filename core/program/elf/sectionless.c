// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/sectionless.h"

#define TO_SEGMENT_END UINT64_MAX
#define RELATIVE_32_BITS 0x1b /* DW_EH_PE_pcrel | DW_EH_PE_sdata4 */

/*
 * Returns the new section's index. If the file has no bytes at @address, adds none and returns 0.
 */
static size_t add_section(struct binary *binary, const char *name, GElf_Word type, vaddr_t address,
			  uint64_t size, size_t link)
{
	struct bytes bytes = address ? binary_bytes_at(binary, address) : (struct bytes){};
	struct section section = { name,
				   binary->sections.count,
				   { .sh_type = type,
				     .sh_flags = SHF_ALLOC,
				     .sh_addr = address,
				     .sh_size = MINIMUM(size, bytes.size),
				     .sh_link = link } };

	if (!bytes.size)
		return 0;
	section.header.sh_offset = bytes.at - binary->image.at;
	vec_push(binary->context->arena, &binary->sections, section);
	return section.index;
}

/* The value of the first dynamic entry with the tag @wanted, or 0. */
static uint64_t dynamic_value(const struct binary *binary, const GElf_Phdr *dynamic,
			      uint64_t wanted)
{
	struct reader entries = binary_reader(binary, binary_bytes_at(binary, dynamic->p_vaddr));

	for (uint64_t tag; (tag = read_number(&entries, binary->machine.word_size));) {
		uint64_t value = read_number(&entries, binary->machine.word_size);

		if (tag == wanted)
			return value;
	}
	return 0;
}

/*
 * Only the hash tables say how many dynamic symbols there are. In DT_HASH the second word is the
 * count. In DT_GNU_HASH it is the index of the first hashed symbol; a Bloom filter, the buckets and
 * the chains follow. The last symbol ends the chain that starts last, and the low bit of an entry
 * marks a chain's end.
 */
static uint64_t count_symbols(const struct binary *binary, const GElf_Phdr *dynamic)
{
	vaddr_t gnu = dynamic_value(binary, dynamic, DT_GNU_HASH);
	struct reader table = binary_reader(
		binary, binary_bytes_at(binary, gnu ?: dynamic_value(binary, dynamic, DT_HASH)));
	uint64_t buckets = read_number(&table, 4), unhashed = read_number(&table, 4), last = 0;

	if (!gnu)
		return unhashed;
	read_skip(&table, 4 + read_number(&table, 4) * binary->machine.word_size);
	while (buckets-- && !table.overrun) {
		uint64_t start = read_number(&table, 4);

		last = MAXIMUM(last, start);
	}
	if (last < unhashed)
		return unhashed;
	read_skip(&table, 4 * (last - unhashed));
	while (!(read_number(&table, 4) & 1) && !table.overrun)
		last++;
	return last + 1;
}

static void add_dynamic_sections(struct binary *binary, const GElf_Phdr *dynamic)
{
	uint64_t count = count_symbols(binary, dynamic);
	size_t names = add_section(binary, ".dynstr", SHT_STRTAB,
				   dynamic_value(binary, dynamic, DT_STRTAB),
				   dynamic_value(binary, dynamic, DT_STRSZ), 0);
	size_t symbols = add_section(
		binary, ".dynsym", SHT_DYNSYM, dynamic_value(binary, dynamic, DT_SYMTAB),
		count * gelf_fsize(binary->elf, ELF_T_SYM, 1, EV_CURRENT), names);

	add_section(binary, ".dynamic", SHT_DYNAMIC, dynamic->p_vaddr, dynamic->p_filesz, names);
	add_section(binary, ".gnu.version", SHT_GNU_versym,
		    dynamic_value(binary, dynamic, DT_VERSYM), 2 * count, symbols);
	add_section(binary, ".gnu.version_d", SHT_GNU_verdef,
		    dynamic_value(binary, dynamic, DT_VERDEF), TO_SEGMENT_END, names);
	add_section(binary, ".rela.dyn", SHT_RELA, dynamic_value(binary, dynamic, DT_RELA),
		    dynamic_value(binary, dynamic, DT_RELASZ), symbols);
	add_section(binary, ".rel.dyn", SHT_REL, dynamic_value(binary, dynamic, DT_REL),
		    dynamic_value(binary, dynamic, DT_RELSZ), symbols);
}

/*
 * .eh_frame_hdr has a version, three bytes for encodings, and then a pointer to .eh_frame. Only the
 * usual encoding of that pointer is understood.
 */
static void add_frames(struct binary *binary, const GElf_Phdr *index)
{
	struct reader header =
		reader_at(binary_bytes_at(binary, index->p_vaddr), 1, binary->machine.big_endian);

	if (read_number(&header, 1) == RELATIVE_32_BITS && read_skip(&header, 2))
		add_section(binary, ".eh_frame", SHT_PROGBITS,
			    index->p_vaddr + 4 + sign_extend(read_number(&header, 4), 32),
			    TO_SEGMENT_END, 0);
}

void infer_sections(struct binary *binary, const GElf_Phdr *dynamic, const GElf_Phdr *frame_index)
{
	binary->has_inferred_sections = true;
	vec_push(binary->context->arena, &binary->sections, (struct section){ .name = "" });
	if (dynamic->p_type)
		add_dynamic_sections(binary, dynamic);
	if (frame_index->p_type)
		add_frames(binary, frame_index);
}
