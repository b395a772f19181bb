/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: the files of a unit's line table, as absolute paths. */
#pragma once

#include "program/dwarf/line_skim.h"

struct source_files {
	struct arena *arena;
	struct line_table table;
	const char *build_folder; /* or NULL */
	const char **paths;	  /* by file number; each is made on first use */
	bool is_narrowed;	  /* no more are to be made */
};

void need_line_tables(struct debuginfo *debuginfo);
/* NULL where only libdw can read the table. */
struct source_files *unit_source_files(struct debuginfo *debuginfo, struct unit *unit);
const char *path_by_libdw(struct debuginfo *debuginfo, Dwarf_Die *unit_die, const char *name);

/* Any thread may call these. */
bool skim_source_files(struct arena *arena, const struct unit *unit,
		       const struct unit_heading *heading, struct source_files *files);
/* Leaves only the paths that end with @tail, made in @arena. False if there are none. */
bool keep_source_files(struct arena *arena, struct source_files *files, const char *tail);
/* NULL if there is no such file. */
const char *source_path(struct source_files *files, uint64_t number);
