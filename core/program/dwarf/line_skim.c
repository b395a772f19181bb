// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a DWARF 5 line table straight from its bytes.
 *
 * libdw allocates and sorts every row of a table even to name one of its files, and cannot share
 * the work between threads. For a function that is inlined all over a kernel, that takes five times
 * as long as this does.
 *
 * A line table is a header, which lists folders and files, and then a program for a small state
 * machine. The machine's registers are the fields of a row: address, file, line and so on. Some
 * opcodes change registers, and some also append the registers to the table as a row:
 *
 *   DW_LNE_set_address 0x1130
 *   DW_LNS_advance_line 9              (the line starts at 1)
 *   DW_LNS_copy                        row: 0x1130, line 10
 *   special: address + 4, line + 1     row: 0x1134, line 11
 *   DW_LNS_advance_pc 6
 *   DW_LNE_end_sequence                the code ends at 0x113a
 *
 * Most of a program is special opcodes, each a single byte that encodes both increments. The rows
 * up to an end_sequence are a sequence, within which addresses never fall. So the table can be put
 * in address order by sorting only the sequences.
 *
 * skim_line_table() reads the header, which is enough to name files, and skim_line_program() runs
 * the program. They handle only the common cases. For other versions, 64-bit DWARF, unknown
 * opcodes, overlapping sequences or damage they return false, and the caller asks libdw instead.
 */
#include "program/dwarf/line_skim.h"

#include "program/dwarf/abbreviations.h"

/* In the entry for one folder or file. DWARF 5 defines five kinds of field. */
#define MOST_FIELDS 8

struct program_state {
	struct arena *arena;
	const struct line_table *table;
	struct reader reader;
	struct raw_row row; /* the state machine's registers */
	struct line_program result;
	size_t first; /* the index of the first row of the current sequence */
	bool gave_up;
};

struct reader line_header_at(const struct unit *unit, uint64_t offset, struct bytes *program)
{
	struct reader reader =
		reader_at(unit->image->line, offset, unit->image->file->machine.big_endian);
	uint64_t length = read_number(&reader, 4);
	size_t offset_size = length == UINT32_MAX ? 8 : 4;

	if (offset_size == 8)
		length = read_number(&reader, 8);
	reader.left = MINIMUM(reader.left, length);
	/* From version 5 on, the sizes of an address and a segment selector follow the version. */
	read_skip(&reader, read_number(&reader, 2) >= 5 ? 2 : 0);
	length = read_number(&reader, offset_size);
	length = MINIMUM(reader.left, length);
	*program = (struct bytes){ reader.left ? reader.at + length : NULL, reader.left - length };
	reader.left = length;
	return reader;
}

static const char *read_path(const struct unit *unit, struct reader *reader,
			     const struct attribute_spec *field)
{
	if (field->form == DW_FORM_string)
		return read_string(reader);
	if (field->form != DW_FORM_line_strp && field->form != DW_FORM_strp)
		return NULL;
	return string_at(field->form == DW_FORM_strp ? unit->image->str : unit->image->line_str,
			 read_value(reader, field));
}

/*
 * Reads the list of folders if @folders is NULL, and otherwise the list of files. Each list starts
 * with the format of its entries: the meaning (DW_LNCT_*) and the form of every field.
 */
static bool read_entries(struct arena *arena, const struct unit *unit, struct reader *reader,
			 const struct line_files *folders, struct line_files *entries)
{
	struct attribute_spec fields[MOST_FIELDS];
	size_t field_count = read_number(reader, 1);

	if (field_count > MOST_FIELDS)
		return false;
	for (size_t i = 0; i < field_count; i++) {
		fields[i].name = read_uleb128(reader);
		fields[i].form = read_uleb128(reader);
		fields[i].size = size_of_form(unit, fields[i].form);
		if (fields[i].size == UNKNOWN_FORM)
			return false;
	}
	for (uint64_t left = read_uleb128(reader); left; left--) {
		struct line_file entry = {};
		uint64_t folder = 0;

		for (const struct attribute_spec *each = fields; each < fields + field_count;
		     each++) {
			if (each->name == DW_LNCT_path)
				entry.name = read_path(unit, reader, each);
			else if (each->name == DW_LNCT_directory_index)
				folder = read_value(reader, each);
			else
				skip_attribute(reader, each);
		}
		if (!entry.name || reader->overrun || (folders && folder >= folders->count))
			return false;
		entry.folder = folders ? folders->at[folder].name : NULL;
		vec_push(arena, entries, entry);
	}
	return true;
}

bool skim_line_table(struct arena *arena, const struct unit *unit, uint64_t offset,
		     struct line_table *table)
{
	struct reader start =
		reader_at(unit->image->line, offset, unit->image->file->machine.big_endian);
	uint64_t length = read_number(&start, 4);
	struct line_files folders = {};
	struct reader reader;

	*table = (struct line_table){ .big_endian = start.big_endian };
	if (unit->offset_size != 4 || length > start.left || read_number(&start, 2) != 5)
		return false;
	reader = line_header_at(unit, offset, &table->program);
	table->instruction_size = read_number(&reader, 1);
	/* More than one operation in an instruction is for VLIW machines. */
	if (read_number(&reader, 1) != 1)
		return false;
	table->starts_as_statement = read_number(&reader, 1);
	table->line_base = (int)sign_extend(read_number(&reader, 1), 8);
	table->line_range = read_number(&reader, 1);
	table->opcode_base = read_number(&reader, 1);
	/* Skip the operand counts: only the standard opcodes are accepted, and theirs are known. */
	read_skip(&reader, table->opcode_base - 1);
	return table->line_range && table->opcode_base == DW_LNS_set_isa + 1 &&
	       read_entries(arena, unit, &reader, NULL, &folders) &&
	       read_entries(arena, unit, &reader, &folders, &table->files);
}

static inline void add_row(struct program_state *state)
{
	state->gave_up |= state->result.rows.count > state->first &&
			  state->row.address < vec_last(&state->result.rows)->address;
	vec_push(state->arena, &state->result.rows, state->row);
	state->row.ends_prologue = false;
}

static void start_sequence(struct program_state *state)
{
	state->first = state->result.rows.count;
	state->row = (struct raw_row){ .file = 1,
				       .line = 1,
				       .is_statement = state->table->starts_as_statement };
}

static void end_sequence(struct program_state *state)
{
	struct sequence sequence = { .first = state->first,
				     .count = state->result.rows.count - state->first };

	if (sequence.count) {
		sequence.start = state->result.rows.at[sequence.first].address;
		sequence.end = vec_last(&state->result.rows)->address;
		sequence.ends_with_empty_row = sequence.end == state->row.address;
	}
	/* Drop a sequence that is empty, or whose code the linker discarded and left at 0. */
	if (sequence.start)
		vec_push(state->arena, &state->result.sequences, sequence);
	start_sequence(state);
}

static void run_extended(struct program_state *state)
{
	uint64_t size = read_uleb128(&state->reader), opcode = read_number(&state->reader, 1);

	if (opcode == DW_LNE_set_address && (size == 5 || size == 9))
		state->row.address = read_number(&state->reader, size - 1);
	else if (opcode == DW_LNE_end_sequence && size == 1)
		end_sequence(state);
	else if (opcode == DW_LNE_set_discriminator)
		read_skip(&state->reader, size - 1);
	else
		state->gave_up = true;
}

static inline void run_standard(struct program_state *state, unsigned int opcode)
{
	const struct line_table *table = state->table;
	struct reader *reader = &state->reader;
	struct raw_row *row = &state->row;

	switch (opcode) {
	case 0:
		return run_extended(state);
	case DW_LNS_copy:
		return add_row(state);
	case DW_LNS_advance_pc:
		row->address += read_uleb128(reader) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += read_leb128(reader, true);
		break;
	case DW_LNS_set_file:
		row->file = read_uleb128(reader);
		break;
	case DW_LNS_set_column:
		row->column = read_uleb128(reader);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)(UINT8_MAX - table->opcode_base) / table->line_range *
				table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += read_number(reader, 2);
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	case DW_LNS_set_isa:
		read_uleb128(reader);
		break;
	default:
		break;
	}
}

static int by_start(const void *a, const void *b)
{
	const struct sequence *left = a, *right = b;

	return COMPARE(left->start, right->start) ?: COMPARE(left->first, right->first);
}

bool skim_line_program(struct arena *arena, const struct line_table *table,
		       struct line_program *program)
{
	struct program_state state = { .arena = arena,
				       .table = table,
				       .reader = reader_of(table->program, table->big_endian) };

	/* A row seldom takes less than three bytes, so the array will rarely have to grow. */
	vec_reserve(arena, &state.result.rows, table->program.size / 3);
	start_sequence(&state);
	while (state.reader.left && !state.gave_up) {
		unsigned int opcode = *read_skip(&state.reader, 1);

		if (opcode < table->opcode_base) {
			run_standard(&state, opcode);
			continue;
		}
		/* A special opcode advances both the address and the line, and appends a row. */
		opcode -= table->opcode_base;
		state.row.address +=
			(uint64_t)(opcode / table->line_range) * table->instruction_size;
		state.row.line += table->line_base + opcode % table->line_range;
		add_row(&state);
	}
	*program = state.result;
	vec_sort(&program->sequences, by_start);
	/* gcc may put a row just past the code. libdw takes a table's last such row for its end. */
	if (program->sequences.count && vec_last(&program->sequences)->ends_with_empty_row)
		vec_last(&program->sequences)->count--;
	/* The last sequence must have been ended, and no two may overlap. */
	return !state.gave_up && !state.reader.overrun && state.first == state.result.rows.count &&
	       !vec_find(each, &program->sequences,
			 each > program->sequences.at && each->start < each[-1].end);
}
