// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/dynamic.h"

#include "program/elf/section.h"

struct relocation {
	uint64_t offset;
	uint32_t type;
	int64_t addend;
	bool has_addend;
	GElf_Sym symbol;
	const char *name;
};

/*
 * A cursor over one relocation section. libelf does not read the entries for us, since they may be
 * compressed with zstd, which libelf 0.188 lacks.
 */
struct relocations {
	const struct binary *binary;
	struct reader entries;
	bool has_addends;
	Elf_Data *symbols;
	struct bytes names;
};

static bool is_relocation_table(const struct section *section)
{
	return section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL;
}

static struct relocations open_relocations(struct arena *arena, const struct binary *binary,
					   const struct section *section)
{
	const struct section *symbols = binary_section_at(binary, section->header.sh_link);
	struct relocations table = { .binary = binary,
				     .has_addends = section->header.sh_type == SHT_RELA };

	table.entries = binary_reader(binary, section_expanded(arena, binary, section));
	if (symbols && symbols->index && section_bytes(binary, symbols).size) {
		table.symbols = section_data(binary, symbols, ELF_T_SYM);
		table.names = string_table(
			section_bytes(binary, binary_section_at(binary, symbols->header.sh_link)));
	}
	return table;
}

static bool next_relocation(struct relocations *table, struct relocation *relocation)
{
	size_t word = table->binary->machine.word_size;
	uint64_t info, index;

	*relocation = (struct relocation){ .offset = read_number(&table->entries, word),
					   .has_addend = table->has_addends };
	info = read_number(&table->entries, word);
	if (table->has_addends)
		relocation->addend = sign_extend(read_number(&table->entries, word), 8 * word);
	relocation->type = word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
	index = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	if (index && gelf_getsym(table->symbols, (int)index, &relocation->symbol))
		relocation->name = string_at(table->names, relocation->symbol.st_name);
	return !table->entries.overrun;
}

static vaddr_t word_at(const struct binary *binary, vaddr_t address)
{
	struct reader reader = binary_reader(binary, binary_bytes_at(binary, address));

	return read_number(&reader, binary->machine.word_size);
}

static struct slot slot_of(const struct binary *binary, const struct relocation *relocation)
{
	const struct relocation_types *types = &binary->arch->relocations;
	struct slot slot = { .address = relocation->offset,
			     .symbol = relocation->name,
			     .value = 0,
			     .type = relocation->type,
			     .is_imported =
				     relocation->name && relocation->symbol.st_shndx == SHN_UNDEF,
			     .is_plt = relocation->type == types->jump_slot,
			     .is_got = relocation->type == types->global_data };

	if (relocation->type == types->relative || relocation->type == types->indirect)
		slot.value = relocation->has_addend ? (vaddr_t)relocation->addend
						    : word_at(binary, slot.address);
	else if (relocation->symbol.st_shndx != SHN_UNDEF ||
		 (!relocation->name && relocation->type &&
		  (relocation->type == types->tls_offset ||
		   relocation->type == types->tls_descriptor)))
		slot.value = relocation->symbol.st_value + relocation->addend;
	return slot;
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

struct slots slots_read(struct arena *arena, const struct binary *binary)
{
	struct slots slots = {};

	vec_each(section, &binary->sections) {
		struct relocation relocation;
		struct relocations table;

		if (!is_relocation_table(section) || !(section->header.sh_flags & SHF_ALLOC))
			continue;
		table = open_relocations(arena, binary, section);
		while (next_relocation(&table, &relocation))
			vec_push(arena, &slots, slot_of(binary, &relocation));
	}
	vec_sort(&slots, by_address);
	return slots;
}

const struct slot *slot_at(const struct slots *slots, vaddr_t address)
{
	size_t index = vec_partition(slot, slots, slot->address < address);

	return index < slots->count && slots->at[index].address == address ? &slots->at[index]
									   : NULL;
}

vaddr_t pointer_at(const struct binary *binary, const struct slots *slots, vaddr_t address)
{
	const struct slot *slot = slot_at(slots, address);

	/* Without a slot the word itself has the address: the file is not PIC, or uses DT_RELR. */
	return slot ? slot->value : word_at(binary, address);
}

static const struct section *dynamic_section(const struct binary *binary)
{
	return vec_find(each, &binary->sections, each->header.sh_type == SHT_DYNAMIC);
}

struct strings dynamic_strings(struct arena *arena, const struct binary *binary, int64_t tag)
{
	const struct section *section = dynamic_section(binary);
	struct reader entries = binary_reader(binary, section_bytes(binary, section));
	struct strings strings = {};
	struct bytes names;

	if (!section)
		return strings;
	names = string_table(
		section_bytes(binary, binary_section_at(binary, section->header.sh_link)));
	for (uint64_t found; (found = read_number(&entries, binary->machine.word_size));) {
		const char *string =
			string_at(names, read_number(&entries, binary->machine.word_size));

		if (found == (uint64_t)tag && string)
			vec_push(arena, &strings, string);
	}
	return strings;
}

/* The value of the first entry of the dynamic section that has @tag. False if there is none. */
static bool dynamic_value(const struct binary *binary, uint64_t tag, uint64_t *value)
{
	struct reader entries =
		binary_reader(binary, section_bytes(binary, dynamic_section(binary)));

	for (uint64_t found; (found = read_number(&entries, binary->machine.word_size));) {
		*value = read_number(&entries, binary->machine.word_size);
		if (found == tag)
			return true;
	}
	return false;
}

/* libc can be run too, so having an interpreter proves nothing. Older linkers set no DF_1_PIE. */
bool binary_is_executable(const struct binary *binary)
{
	uint64_t value;

	return binary->header.e_type == ET_EXEC || dynamic_value(binary, DT_DEBUG, &value) ||
	       (dynamic_value(binary, DT_FLAGS_1, &value) && (value & DF_1_PIE));
}

bool has_text_relocations(const struct binary *binary)
{
	uint64_t value;

	return dynamic_value(binary, DT_TEXTREL, &value) ||
	       (dynamic_value(binary, DT_FLAGS, &value) && (value & DF_TEXTREL));
}

static err_t apply_relocation(const struct binary *binary, const struct relocation *relocation,
			      uint8_t *copy, size_t size)
{
	const struct relocation_types *types = &binary->arch->relocations;
	const struct section *symbol_section =
		binary_section_at(binary, relocation->symbol.st_shndx);
	size_t width = relocation->type == types->word32 ? 4 : 8;
	bool big_endian = binary->machine.big_endian;
	struct reader old = reader_at((struct bytes){ copy, size }, relocation->offset, big_endian);
	uint64_t value = read_number(&old, width);

	if (!relocation->type)
		return NULL;
	if ((width == 8 && relocation->type != types->word64) || old.overrun)
		return fail(SDTPROBE_EFILE, "%s has a relocation of type %u that cannot be applied",
			    binary->path, relocation->type);
	if (relocation->has_addend)
		value = relocation->addend;
	value +=
		relocation->symbol.st_value + (symbol_section ? symbol_section->header.sh_addr : 0);
	write_number(copy + relocation->offset, value, width, big_endian);
	return NULL;
}

err_t relocate_section(const struct binary *binary, const struct section *section, uint8_t *copy,
		       size_t size)
{
	SCRATCH(scratch, binary->context->arena);

	vec_each(each, &binary->sections) {
		struct relocation relocation;
		struct relocations table;

		if (!is_relocation_table(each) || each->header.sh_info != section->index)
			continue;
		table = open_relocations(scratch, binary, each);
		while (next_relocation(&table, &relocation))
			TRY(apply_relocation(binary, &relocation, copy, size));
	}
	return NULL;
}
