// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a DWARF 5 line table straight from its bytes. libdw allocates and sorts every row of a
 * table even to name one of its files, and cannot share the work between threads; a function that
 * is inlined all over a kernel took five times as long that way. Anything unusual makes these
 * calls return false, and the caller asks libdw instead.
 */
#include "program/dwarf/line_skim.h"

#include "program/dwarf/abbreviations.h"

#define MOST_COLUMNS 8

struct program_state {
	struct arena *arena;
	const struct line_table *table;
	struct reader reader;
	struct raw_row row;
	struct line_program made;
	size_t first; /* of the sequence under way */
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
	read_skip(&reader, read_number(&reader, 2) >= 5 ? 2 : 0);
	length = read_number(&reader, offset_size);
	length = MINIMUM(reader.left, length);
	*program = (struct bytes){ reader.left ? reader.at + length : NULL, reader.left - length };
	reader.left = length;
	return reader;
}

static const char *read_path(const struct unit *unit, struct reader *reader,
			     const struct attribute_spec *column)
{
	if (column->form == DW_FORM_string)
		return read_string(reader);
	if (column->form != DW_FORM_line_strp && column->form != DW_FORM_strp)
		return NULL;
	return string_at(column->form == DW_FORM_strp ? unit->image->str : unit->image->line_str,
			 read_value(reader, column));
}

/* Folders and files are both listed as a table that describes its own columns. */
static bool read_entries(struct arena *arena, const struct unit *unit, struct reader *reader,
			 const struct line_files *folders, struct line_files *entries)
{
	struct attribute_spec columns[MOST_COLUMNS];
	size_t column_count = read_number(reader, 1);

	if (column_count > MOST_COLUMNS)
		return false;
	for (size_t i = 0; i < column_count; i++) {
		columns[i].name = read_uleb128(reader);
		columns[i].form = read_uleb128(reader);
		columns[i].size = size_of_form(unit, columns[i].form);
		if (columns[i].size == UNKNOWN_FORM)
			return false;
	}
	for (uint64_t left = read_uleb128(reader); left; left--) {
		struct line_file entry = {};
		uint64_t folder = 0;

		for (const struct attribute_spec *each = columns; each < columns + column_count;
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
	read_skip(&reader, table->opcode_base - 1);
	return table->line_range && table->opcode_base == DW_LNS_set_isa + 1 &&
	       read_entries(arena, unit, &reader, NULL, &folders) &&
	       read_entries(arena, unit, &reader, &folders, &table->files);
}

static inline void add_row(struct program_state *state)
{
	state->gave_up |= state->made.rows.count > state->first &&
			  state->row.address < vec_last(&state->made.rows)->address;
	vec_push(state->arena, &state->made.rows, state->row);
	state->row.ends_prologue = false;
}

static void start_sequence(struct program_state *state)
{
	state->first = state->made.rows.count;
	state->row = (struct raw_row){ .file = 1,
				       .line = 1,
				       .is_statement = state->table->starts_as_statement };
}

static void end_sequence(struct program_state *state)
{
	struct sequence sequence = { .first = state->first,
				     .count = state->made.rows.count - state->first };

	if (sequence.count) {
		sequence.start = state->made.rows.at[sequence.first].address;
		sequence.end = vec_last(&state->made.rows)->address;
	}
	/* The linker leaves discarded code at 0. */
	if (sequence.start)
		vec_push(state->arena, &state->made.sequences, sequence);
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

	/* A row seldom takes less than three bytes. */
	vec_reserve(arena, &state.made.rows, table->program.size / 3);
	start_sequence(&state);
	while (state.reader.left && !state.gave_up) {
		unsigned int opcode = *read_skip(&state.reader, 1);

		if (opcode < table->opcode_base) {
			run_standard(&state, opcode);
			continue;
		}
		opcode -= table->opcode_base;
		state.row.address +=
			(uint64_t)(opcode / table->line_range) * table->instruction_size;
		state.row.line += table->line_base + opcode % table->line_range;
		add_row(&state);
	}
	*program = state.made;
	vec_sort(&program->sequences, by_start);
	return !state.gave_up && !state.reader.overrun && state.first == state.made.rows.count &&
	       !vec_find(each, &program->sequences,
			 each > program->sequences.at && each->start < each[-1].end);
}
