/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the file that holds a binary's debug information, and makes sure that it belongs to it. */
#pragma once

#include "program/elf/binary.h"

struct debug_search {
	const struct context *context;
	int root;
	const char *name;     /* of what is sought, for messages */
	const char *build_id; /* that the file must have, or NULL */
	const uint32_t *crc;  /* that it must have, failing a build id */
	const struct binary
		*stripped; /* which is no answer, if a search comes across it; or NULL */
	struct binary *with_dwarf;
	struct binary *with_symbols;
	struct binary *last_match; /* a separate file that matched, with DWARF or not */
	struct strings tried;
	const char *mismatch; /* the first file that was another build's, or was damaged */
};

bool binary_has_dwarf(const struct binary *binary);

/* Each of these does nothing once DWARF has been found. */
void debug_search_path(struct debug_search *search, int root, const char *path);
/* In --symfs, in the search's root, and in ours. */
void debug_search_everywhere(struct debug_search *search, const char *path);
void debug_search_build_id(struct debug_search *search);
void debug_search_debuginfod(struct debug_search *search);

/* The file itself, then by build id and by debuglink. Nothing is downloaded. */
void debug_search_binary(struct debug_search *search, struct binary *binary);
/* The common file that dwz made for @debug; NULL if it names none. */
err_t debug_search_common(const struct binary *debug, struct binary **common);

/* Says what was found in place of DWARF. */
err_t debug_search_failure(const struct debug_search *search);
