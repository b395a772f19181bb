// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads Go's function table, the "pclntab".
 *
 * Go programs are often shipped without .symtab and DWARF. But the runtime needs the name and the
 * extent of every function, for stack traces and garbage collection, so the linker leaves a table
 * that stripping does not touch. From Go 1.18 on it looks like this:
 *
 *	header    magic, 0, 0, instruction size, word size; then words: the count of
 *	          functions, the count of files, the start of the code, and the offsets
 *	          of the other parts
 *	names     "main.main\0main.work\0..."
 *	entries   { start, record } for each function, by address; then one more start
 *	records   { start, name, size of the arguments, ..., funcID, flags, ... }
 *
 * Say that the code starts at 0x401000, an entry is { 0x2a0, 0x58 }, and the next one starts at
 * 0x300. That function lies at 0x4012a0 and is 0x60 bytes long. Its record is 0x58 bytes from the
 * first entry. If the record's name is 10, the function is main.work.
 *
 * The magic number tells four formats apart, each named for the version that brought it in. In
 * 1.2 all offsets count from the header. In 1.2 and 1.16 an entry's fields are words, and a
 * start is an address. 1.20 adds a field to the record. read_table_header() reduces these
 * differences to the numbers in struct function_table. The layouts are those of pcHeader and
 * _func in Go's runtime package.
 */
#include "program/elf/golang.h"

#include "program/elf/dynamic.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* A flag of .go.buildinfo: the version is in the section itself, not behind a pointer. */
#define BUILDINFO_HAS_STRINGS 2
/* A flag of a record: the function is in assembly, and so may take its arguments on the stack. */
#define FLAG_ASSEMBLY 4
/* Two more: it is at the top of its stack; it sets the stack pointer as it likes. */
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
/* Which of a function's "pcdata" tables maps its addresses to inlined calls. */
#define INLINE_INDEX_TABLE 2
/* Which word of runtime.moduledata holds the start of the code. */
#define MODULE_TEXT_WORD 22

struct function_table {
	struct bytes bytes;
	bool big_endian;
	uint64_t count;
	vaddr_t text_start;		  /* what functions' starts count from; 0 before Go 1.18 */
	uint64_t names, entries, records; /* where those parts' offsets count from, within bytes */
	uint64_t pc_tables;		  /* likewise */
	size_t field_size;		  /* of an entry's two fields, and of a record's first */
	size_t flags_offset;		  /* within a function's record; 0 if there are none */
	size_t id_offset;		  /* likewise, of the funcID that marks special functions */
	uint8_t wrapper_id;		  /* the funcID of wrappers; 0 if it is not known */
};

static uint64_t number_at(const struct function_table *table, uint64_t offset, size_t size)
{
	struct reader reader = reader_at(table->bytes, offset, table->big_endian);

	return read_number(&reader, size);
}

static bool read_table_header(const struct binary *binary, struct bytes bytes,
			      struct function_table *table)
{
	size_t word = binary->machine.word_size;
	uint64_t magic;

	*table = (struct function_table){ .bytes = bytes,
					  .big_endian = binary->machine.big_endian,
					  .field_size = word };
	magic = number_at(table, 0, 4);
	if (number_at(table, 4, 2) || number_at(table, 7, 1) != word)
		return false;
	table->count = number_at(table, 8, word);
	if (magic == MAGIC_1_2) {
		table->entries = 8 + word;
	} else if (magic == MAGIC_1_16) {
		table->names = number_at(table, 8 + 2 * word, word);
		table->entries = table->records = number_at(table, 8 + 6 * word, word);
		table->id_offset = word + 32;
	} else if (magic == MAGIC_1_18 || magic == MAGIC_1_20) {
		table->text_start = number_at(table, 8 + 2 * word, word);
		table->names = number_at(table, 8 + 3 * word, word);
		table->entries = table->records = number_at(table, 8 + 7 * word, word);
		table->pc_tables = number_at(table, 8 + 6 * word, word);
		table->field_size = 4;
		table->flags_offset = magic == MAGIC_1_18 ? 37 : 41;
		table->id_offset = table->flags_offset - 1;
	} else {
		return false;
	}
	return table->count && table->entries < bytes.size &&
	       table->count < (bytes.size - table->entries) / (2 * table->field_size);
}

/* An external linker merges the table into .data.rel.ro, where we have to search for its header. */
static bool find_table(const struct binary *binary, struct function_table *table)
{
	struct bytes bytes =
		section_bytes(binary, binary_section(binary, ".gopclntab")
					      ?: binary_section(binary, ".data.rel.ro.gopclntab"));

	if (bytes.size)
		return read_table_header(binary, bytes, table);
	bytes = section_bytes(binary, binary_section(binary, ".data.rel.ro"));
	for (size_t at = 0; at < bytes.size; at += 4)
		if (read_table_header(binary, (struct bytes){ bytes.at + at, bytes.size - at },
				      table))
			return true;
	return false;
}

/*
 * The header lacks the start of the code from Go 1.26 on, and wherever lld left it to the loader to
 * fill in. runtime.moduledata has it too. A stripped file has no symbol for that, so writable data
 * is searched for its first two words: pointers to the table and to its names. 0 on failure.
 */
static vaddr_t module_text_start(struct arena *arena, const struct binary *binary,
				 const struct function_table *table)
{
	SCRATCH(scratch, arena);
	struct slots slots = slots_read(scratch, binary);
	size_t word = binary->machine.word_size, searched = 0;
	vaddr_t header;

	if (!binary_address_of(binary, (struct file_offset){ table->bytes.at - binary->image.at },
			       &header))
		return 0;
	vec_each(segment, &binary->segments) {
		size_t size = binary_bytes_at(binary, segment->address).size;

		/*
		 * The total is limited, as a damaged file's segments may all cover the same bytes.
		 */
		for (vaddr_t at = segment->address & -word;
		     segment->is_writable && at < segment->address + size &&
		     searched < binary->image.size;
		     at += word, searched += word)
			if (pointer_at(binary, &slots, at) == header &&
			    pointer_at(binary, &slots, at + word) == header + table->names)
				return pointer_at(binary, &slots, at + MODULE_TEXT_WORD * word);
	}
	return 0;
}

static bool read_table(struct arena *arena, const struct binary *binary,
		       struct function_table *table)
{
	if (!find_table(binary, table))
		return false;
	/* Only the formats that have flags, 1.18 and later, need the start of the code. */
	if (table->flags_offset && !table->text_start)
		table->text_start = module_text_start(arena, binary, table);
	return !table->flags_offset || table->text_start;
}

static uint64_t start_of(const struct function_table *table, uint64_t index)
{
	return number_at(table, table->entries + 2 * index * table->field_size, table->field_size);
}

static uint64_t record_of(const struct function_table *table, uint64_t index)
{
	return table->records + number_at(table,
					  table->entries + (2 * index + 1) * table->field_size,
					  table->field_size);
}

const struct function_table *go_table_open(struct arena *arena, const struct binary *binary)
{
	struct function_table table;

	if (!read_table(arena, binary, &table))
		return NULL;
	/*
	 * The funcID of wrappers changes with the version of Go, but is always the highest. Every
	 * program has some wrappers, so the highest in the table is theirs.
	 */
	for (uint64_t i = 0; table.id_offset && i < table.count; i++) {
		uint8_t id = number_at(&table, record_of(&table, i) + table.id_offset, 1);

		table.wrapper_id = MAXIMUM(table.wrapper_id, id);
	}
	return arena_copy(arena, &table, sizeof(table));
}

/* The last function that starts at or before @address, or else the first. */
static uint64_t index_before(const struct function_table *table, vaddr_t address)
{
	uint64_t low = 0;

	for (uint64_t high = table->count; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		if (table->text_start + start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/*
 * A record's fourth field after its start leads to the frame's sizes. They are pairs of varints: by
 * how much the size changes, from -1 and with the sign lowest; and for how many instruction units
 * it then holds.
 */
bool go_frame_at(const struct function_table *table, vaddr_t address, struct go_stack_frame *frame)
{
	uint64_t index, record, sizes, flags;
	struct reader reader;
	vaddr_t end;

	if (!table || !table->flags_offset)
		return false;
	index = index_before(table, address);
	end = table->text_start + start_of(table, index);
	record = record_of(table, index);
	flags = number_at(table, record + table->flags_offset, 1);
	sizes = number_at(table, record + table->field_size + 12, 4);
	*frame = (struct go_stack_frame){ UINT64_MAX, flags & FLAG_TOP_FRAME };
	if (address < end || !sizes || ((flags & FLAG_WRITES_SP) && !frame->is_outermost))
		return false;
	reader = reader_at(table->bytes, table->pc_tables + sizes, false);
	while (end <= address) {
		uint64_t change = read_uleb128(&reader);

		if (!change)
			return false;
		frame->size += change & 1 ? ~(change >> 1) : change >> 1;
		end += read_uleb128(&reader) * number_at(table, 6, 1);
	}
	return true;
}

bool go_function_at(const struct function_table *table, vaddr_t entry, struct go_function *function)
{
	uint64_t low, record, fields;

	if (!table || !table->wrapper_id)
		return false;
	low = index_before(table, entry);
	if (table->text_start + start_of(table, low) != entry)
		return false;
	/*
	 * After a record's start come 32-bit fields: the name, the size of the arguments, four
	 * more, and the count of pcdata tables. The offsets of those tables follow the four bytes
	 * that begin with the funcID, and are 0 for a table that is absent.
	 */
	record = record_of(table, low);
	fields = record + table->field_size;
	*function = (struct go_function){
		.frame_size = number_at(table, fields + 4, 4),
		.is_wrapper = number_at(table, record + table->id_offset, 1) == table->wrapper_id,
		.is_assembly = table->flags_offset &&
			       (number_at(table, record + table->flags_offset, 1) & FLAG_ASSEMBLY),
		.has_inlined_calls = number_at(table, fields + 24, 4) > INLINE_INDEX_TABLE &&
				     number_at(table,
					       record + table->id_offset +
						       sizeof(uint32_t) * (1 + INLINE_INDEX_TABLE),
					       4),
	};
	return true;
}

/* The compiler numbers closures, and the wrappers of go and defer statements: func1, gowrap2. */
static bool is_closure_name(const char *word)
{
	const char *number = after_prefix(word, "func") ?: after_prefix(word, "gowrap");

	number = number ?: after_prefix(word, "deferwrap");
	return number && is_digit(*number);
}

enum go_generic_kind go_generic_kind(const char *name)
{
	const char *rest = strrchr(name, ']');

	if (!rest || after_prefix(name, "type:") || after_prefix(name, "type.."))
		return GO_NOT_GENERIC;
	/* After the type arguments a function has nothing, and a method only ".Name". */
	rest += rest[1] == ')' ? 2 : 1;
	if (*rest && (*rest != '.' || strpbrk(rest + 1, ".-") || is_closure_name(rest + 1)))
		return GO_NOT_GENERIC;
	if (!strstr(name, "go.shape.") && !strstr(name, "[...]"))
		return GO_INSTANTIATION;
	return *rest ? GO_SHAPE_METHOD : GO_SHAPE_FUNCTION;
}

void symbols_read_go(struct symbols *symbols, const struct binary *binary)
{
	struct function_table table;

	if (!read_table(symbols->arena, binary, &table))
		return;
	for (uint64_t i = 0; i < table.count; i++) {
		size_t size = table.field_size;
		uint64_t start = start_of(&table, i), record = record_of(&table, i);
		struct reader name = reader_at(
			table.bytes, table.names + number_at(&table, record + size, 4), false);
		struct symbol symbol = {
			.name = read_string(&name),
			.address = table.text_start + start,
			.size = start_of(&table, i + 1) - start,
		};

		/*
		 * ELF symbol tables have this suffix on assembly functions, and Go's
		 * table does not.
		 */
		if (table.flags_offset &&
		    (number_at(&table, record + table.flags_offset, 1) & FLAG_ASSEMBLY))
			symbol.name = text_format(symbols->arena, "%s.abi0", symbol.name);
		if (*symbol.name && binary_is_code(binary, symbol.address))
			vec_push(symbols->arena, &symbols->all, symbol);
	}
}

unsigned int go_version(const struct binary *binary)
{
	struct bytes info = section_bytes(binary, binary_section(binary, ".go.buildinfo"));
	struct reader reader = reader_at(info, 15, binary->machine.big_endian);
	size_t word = binary->machine.word_size;
	unsigned int minor = 0;
	const uint8_t *name;

	if (!info.size)
		return binary_section(binary, ".gopclntab") ? 12 : 0;
	/* Byte 15 holds the flags. The version's text follows a 32-byte header and its length. */
	if (read_number(&reader, 1) & BUILDINFO_HAS_STRINGS) {
		reader = reader_at(info, 33, false);
	} else {
		/* Before 1.18, a pointer to the string's header. */
		reader = binary_reader(binary, binary_bytes_at(binary, read_number(&reader, word)));
		reader = binary_reader(binary, binary_bytes_at(binary, read_number(&reader, word)));
	}
	name = reader.left ? memmem(reader.at, MINIMUM(reader.left, 32), "go1.", 4) : NULL;
	if (!name)
		return 18;
	read_skip(&reader, name + 4 - reader.at);
	for (char c; is_digit(c = (char)read_number(&reader, 1)) && minor < 1000;)
		minor = 10 * minor + (c - '0');
	return minor ?: 18;
}
