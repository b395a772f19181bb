// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads .symtab and .dynsym, with versions, into the merged table. */
#include "program/elf/decompress.h"
#include "program/elf/symbols.h"

/* Set in an entry of .gnu.version if that version is not the symbol's default. */
#define VERSION_HIDDEN 0x8000

/* One ELF symbol table while it is read. binary and source are as for symbols_read(). */
struct table {
	const struct binary *binary, *source;
	struct bytes names;
	Elf_Data *versions; /* .gnu.version: an index into version_names for each symbol */
	struct strings version_names; /* by index */
	bool is_dynamic;
	const char *file; /* from the latest STT_FILE, which precedes its file's local symbols */
};

static const struct section *section_of_type(const struct binary *source, GElf_Word type)
{
	return vec_find(section, &source->sections, section->header.sh_type == type);
}

/* Walks the list of Elf_Verdef in .gnu.version_d. The first Elf_Verdaux of each has its name. */
static void read_version_names(struct arena *arena, struct table *table)
{
	struct bytes bytes =
		section_bytes(table->source, section_of_type(table->source, SHT_GNU_verdef));
	bool big_endian = table->source->machine.big_endian;

	for (uint64_t at = 0, next = 1; next; at += next) {
		struct reader entry = reader_at(bytes, at + 2, big_endian), name;
		uint64_t flags = read_number(&entry, 2), index = read_number(&entry, 2);

		read_skip(&entry, 6);
		name = reader_at(bytes, at + read_number(&entry, 4), big_endian);
		next = read_number(&entry, 4);
		if (entry.overrun || (flags & VER_FLG_BASE))
			continue;
		while (table->version_names.count <= index)
			vec_push(arena, &table->version_names, NULL);
		table->version_names.at[index] = string_at(table->names, read_number(&name, 4));
	}
}

/* .symtab has the version in the name, after @ or @@. .dynsym has it in a parallel table. */
static void read_version(struct arena *arena, const struct table *table, int index,
			 struct symbol *symbol)
{
	const char *at = table->is_dynamic ? NULL : strchr(symbol->name, '@');
	GElf_Versym version;

	if (at) {
		symbol->is_default_version = at[1] == '@';
		symbol->version = at + 1 + symbol->is_default_version;
		symbol->name = text_slice(arena, symbol->name, at - symbol->name);
	} else if (table->versions && gelf_getversym(table->versions, index, &version) &&
		   (size_t)(version & ~VERSION_HIDDEN) < table->version_names.count) {
		symbol->version = table->version_names.at[version & ~VERSION_HIDDEN];
		symbol->is_default_version = symbol->version && !(version & VERSION_HIDDEN);
	}
}

/* False for a symbol that is to be left out. */
static bool read_kind(const struct table *table, const GElf_Sym *raw, struct symbol *symbol)
{
	const struct section *section = binary_section_at(table->source, raw->st_shndx);
	bool in_code = section && (section->header.sh_flags & SHF_EXECINSTR);

	switch (GELF_ST_TYPE(raw->st_info)) {
	case STT_FUNC:
		symbol->kind = SYMBOL_FUNCTION;
		/* Tools that remove sections leave the indexes in .dynsym as they were. */
		return in_code || raw->st_shndx == SHN_XINDEX ||
		       (table->is_dynamic && binary_is_code(table->binary, raw->st_value));
	case STT_GNU_IFUNC:
		symbol->kind = SYMBOL_IFUNC;
		return true;
	case STT_OBJECT:
		symbol->kind = SYMBOL_DATA;
		return true;
	case STT_TLS:
		symbol->kind = SYMBOL_THREAD_LOCAL;
		return true;
	case STT_NOTYPE:
		symbol->kind = SYMBOL_LABEL;
		return *symbol->name != '$'; /* Arm's and RISC-V's mapping symbols */
	default:
		return false;
	}
}

static void read_address(const struct table *table, const GElf_Sym *raw, struct symbol *symbol)
{
	const struct binary *binary = table->binary;
	const struct section *section = binary_section_at(binary, raw->st_shndx);

	symbol->address = raw->st_value;
	if (binary->header.e_type == ET_REL && section)
		symbol->address += section->header.sh_addr;
	if (!symbol_is_code(symbol))
		return;
	if (binary->header.e_machine == EM_PPC64)
		symbol->entry_offset = PPC64_LOCAL_ENTRY_OFFSET(raw->st_other);
	if (binary->header.e_machine == EM_ARM) {
		symbol->is_thumb = symbol->address & 1;
		symbol->address &= ~UINT64_C(1);
	}
}

static void add_symbol(struct symbols *symbols, struct table *table, const GElf_Sym *raw, int index)
{
	struct symbol symbol = {
		.name = string_at(table->names, raw->st_name),
		.size = MINIMUM(raw->st_size, UINT32_MAX),
		.is_local = GELF_ST_BIND(raw->st_info) == STB_LOCAL,
		.is_weak = GELF_ST_BIND(raw->st_info) == STB_WEAK,
	};

	if (GELF_ST_TYPE(raw->st_info) == STT_FILE)
		table->file = symbol.name && *symbol.name ? symbol.name : NULL;
	if (!symbol.name || !*symbol.name)
		return;
	if (raw->st_shndx == SHN_UNDEF) {
		if (table->is_dynamic)
			vec_push(symbols->arena, &symbols->imports, symbol.name);
		return;
	}
	if (!read_kind(table, raw, &symbol))
		return;
	symbol.file = symbol.is_local ? table->file : NULL;
	symbol.is_exported = table->is_dynamic && !symbol.is_local;
	read_address(table, raw, &symbol);
	read_version(symbols->arena, table, index, &symbol);
	vec_push(symbols->arena, &symbols->all, symbol);
}

static void read_table(struct symbols *symbols, const struct binary *binary,
		       const struct binary *source, GElf_Word type)
{
	struct table table = { .binary = binary,
			       .source = source,
			       .is_dynamic = type == SHT_DYNSYM };
	const struct section *section = section_of_type(source, type);
	Elf_Data *data = section_data(source, section, ELF_T_SYM);
	GElf_Sym raw;
	size_t count;

	if (!data)
		return;
	table.names = string_table(
		section_bytes(source, binary_section_at(source, section->header.sh_link)));
	if (table.is_dynamic) {
		table.versions =
			section_data(source, section_of_type(source, SHT_GNU_versym), ELF_T_HALF);
		read_version_names(symbols->arena, &table);
	}
	count = data->d_size / gelf_fsize(source->elf, ELF_T_SYM, 1, EV_CURRENT);
	vec_reserve(symbols->arena, &symbols->all, symbols->all.count + count);
	/* Most of .dynsym may be imports, which take no room here. */
	if (!table.is_dynamic)
		prefault(symbols->all.at + symbols->all.count, count * sizeof(struct symbol));
	for (int index = 1; gelf_getsym(data, index, &raw); index++)
		add_symbol(symbols, &table, &raw, index);
}

void symbols_read(struct symbols *symbols, const struct binary *binary, const struct binary *source)
{
	read_table(symbols, binary, source, SHT_DYNSYM);
	read_table(symbols, binary, source, SHT_SYMTAB);
}

err_t symbols_read_minidebug(struct symbols *symbols, const struct binary *binary)
{
	struct bytes image = section_bytes(binary, binary_section(binary, ".gnu_debugdata"));
	struct binary *inner;
	const char *name;

	if (!image.size)
		return NULL;
	name = text_format(symbols->arena, "the MiniDebugInfo of %s", binary->path);
	TRY(decompress_stream(symbols->arena, name, image, &image));
	TRY(binary_of_bytes(binary->context, name, image, &inner));
	read_table(symbols, binary, inner, SHT_SYMTAB);
	return NULL;
}
