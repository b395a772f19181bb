/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside dwarf/: the files of a unit's line table, as absolute paths. */
#pragma once

#include "program/dwarf/line_skim.h"

struct source_files {
	struct arena *arena; /* for the paths */
	struct line_table table;
	const char *build_folder; /* or NULL */
	const char **paths;	  /* by file number; each is made on first use */
	bool is_narrowed;	  /* by keep_source_files(), so that no more paths are made */
};

/* Call before reading .debug_line, which may be compressed. A failure is recorded as damage. */
void need_line_tables(struct debuginfo *debuginfo);
/* The unit's files, read on first use. NULL if only libdw can read its line table. */
struct source_files *unit_source_files(struct debuginfo *debuginfo, struct unit *unit);
/* The full path for a @name that libdw gave for a file of this unit. NULL if @name is. */
const char *path_by_libdw(struct debuginfo *debuginfo, Dwarf_Die *unit_die, const char *name);

/* Any thread may call the functions below. */

/* Reads the header of the unit's line table. False if that is left to libdw. */
bool skim_source_files(struct arena *arena, const struct unit *unit,
		       const struct unit_heading *heading, struct source_files *files);
/*
 * Makes in @arena the paths that end with @tail, and hides all the other files from source_path().
 * False if no path does.
 */
bool keep_source_files(struct arena *arena, struct source_files *files, const char *tail);
/* The path of the file with that number. NULL if there is none, or if it has been hidden. */
const char *source_path(struct source_files *files, uint64_t number);
