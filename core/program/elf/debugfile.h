/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the file that holds a binary's debug information, and makes sure that it belongs to it.
 *
 * A struct debug_search says what is wanted and gathers the results. Each debug_search_*() step
 * tries some places, and a later step does nothing once DWARF has been found. Rejected places are
 * remembered, so that debug_search_failure() can say why nothing was found.
 */
#pragma once

#include "program/elf/binary.h"

struct debug_search {
	const struct context *context;
	int root;	      /* the binary's root folder, as in base/file.h */
	const char *name;     /* of what is sought, for messages */
	const char *build_id; /* that the file must have, or NULL */
	const uint32_t *crc;  /* from .gnu_debuglink, or NULL; used if a build id is missing */
	/* The binary itself, which is passed over if some path leads back to it; or NULL. */
	const struct binary *stripped;

	/* The results. The pointers are NULL until there is such a file. */
	struct binary *with_dwarf;
	struct binary *with_symbols; /* the first match that has a .symtab */
	struct binary *last_match;   /* a separate file that matched, with DWARF or not */
	struct strings tried;	     /* the places that were looked at */
	const char *mismatch;	     /* what was wrong with the first file that was rejected */
};

bool binary_has_dwarf(const struct binary *binary);

/* Tries one file. */
void debug_search_path(struct debug_search *search, int root, const char *path);
/* Tries @path under the symfs option, in the search's root, and in ours. */
void debug_search_everywhere(struct debug_search *search, const char *path);
/* Tries the .build-id folders: of the debug_dirs option, of the system, and of perf's cache. */
void debug_search_build_id(struct debug_search *search);
/* Downloads the file, if DEBUGINFOD_URLS names a server. */
void debug_search_debuginfod(struct debug_search *search);

/*
 * Initialises @search for @binary, and tries every local place: the binary itself, then by build
 * id, by .gnu_debuglink and by its own name. Nothing is downloaded.
 */
void debug_search_binary(struct debug_search *search, struct binary *binary);
/*
 * dwz moves the DWARF that several files share into a common file, named in .gnu_debugaltlink.
 * Finds that file for @debug. *common is NULL if it names none.
 */
err_t debug_search_common(const struct binary *debug, struct binary **common);

/* The error for a search that found no DWARF: what was found instead, and where it looked. */
err_t debug_search_failure(const struct debug_search *search);
