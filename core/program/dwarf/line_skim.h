/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: the fast path through line tables. Any thread may call these. */
#pragma once

#include "program/dwarf/internal.h"

struct line_file {
	const char *folder, *name;
};

struct line_files VEC(struct line_file);

struct line_table {
	struct line_files files;
	struct bytes program;
	unsigned int instruction_size, line_range, opcode_base;
	int line_base;
	bool starts_as_statement, big_endian;
};

/* Any row, be it a statement's start or not. */
struct raw_row {
	vaddr_t address;
	unsigned int file, line, column;
	bool is_statement, ends_prologue;
};

/* A run of rows at rising addresses. */
struct sequence {
	size_t first, count;
	vaddr_t start, end;
};

struct line_program {
	struct VEC(struct raw_row) rows;
	struct VEC(struct sequence) sequences; /* in address order */
};

/* For any version: the part of the header that names the files, and the program after it. */
struct reader line_header_at(const struct unit *unit, uint64_t offset, struct bytes *program);
bool skim_line_table(struct arena *arena, const struct unit *unit, uint64_t offset,
		     struct line_table *table);
bool skim_line_program(struct arena *arena, const struct line_table *table,
		       struct line_program *program);
