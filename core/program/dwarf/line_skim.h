/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside dwarf/: reading line tables without libdw, as line_skim.c explains. Any thread may call
 * these functions.
 */
#pragma once

#include "program/dwarf/internal.h"

/* A source file as the table names it. Both parts may be relative paths. */
struct line_file {
	const char *folder, *name;
};

struct line_files VEC(struct line_file);

/* What the header of a line table says. */
struct line_table {
	struct line_files files; /* by file number */
	struct bytes program;
	unsigned int instruction_size;	      /* DWARF's minimum_instruction_length */
	unsigned int line_range, opcode_base; /* with line_base, these decode special opcodes */
	int line_base;
	bool starts_as_statement; /* DWARF's default_is_stmt */
	bool big_endian;
};

/* A row as the table has it, before lines.c filters it and looks up the file's path. */
struct raw_row {
	vaddr_t address;
	unsigned int file, line, column;
	bool is_statement, ends_prologue;
};

/* The rows for one contiguous piece of code, in address order. */
struct sequence {
	size_t first, count; /* in line_program.rows */
	vaddr_t start, end;  /* the addresses of its first row and of its last */
	bool ends_with_empty_row;
};

struct line_program {
	struct VEC(struct raw_row) rows;
	struct VEC(struct sequence) sequences; /* in address order */
};

/*
 * Splits the table at @offset in .debug_line, of any version. Returns a reader for the header from
 * after its header_length, which includes the files, and sets @program to the rest of the table.
 */
struct reader line_header_at(const struct unit *unit, uint64_t offset, struct bytes *program);
/* Reads the header of the table at @offset in .debug_line. False if that is left to libdw. */
bool skim_line_table(struct arena *arena, const struct unit *unit, uint64_t offset,
		     struct line_table *table);
/* Runs the table's program to get its rows. False if that is left to libdw. */
bool skim_line_program(struct arena *arena, const struct line_table *table,
		       struct line_program *program);
