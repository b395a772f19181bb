/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside elf/: looking for one library in folders and in the cache, as a dynamic loader does. */
#pragma once

#include "base/map.h"
#include "program/loader/launch.h"
#include "program/loader/ld_cache.h"

/* What is built into a dynamic loader. */
struct loader_traits {
	bool is_musl;
	const char *lib; /* what $LIB stands for */
	const char *cache_path;
	struct strings system_folders;
	struct ld_cache cache;
	bool has_cache;
	struct map hwcaps_folders; /* struct strings, for each folder that was looked into */
};

/* Reads them out of @program's interpreter. Either may be NULL, which gives the usual places. */
struct loader_traits loader_traits(const struct launch *launch, const struct binary *program,
				   const struct binary *interpreter);

struct found_library {
	struct binary *binary;
	const char *path; /* as it was found, before links were followed */
};

struct library_search {
	const struct launch *launch;
	struct loader_traits *traits;
	const struct arch *arch; /* that the library must have, or NULL */
	const char *name;
	bool is_short_name; /* such as libc or ssl */
	/* Every build that some processor would get. If the search ended, the baseline is last. */
	struct VEC(struct found_library) found;
	const char *problem; /* with a file that is there, but could not be opened */
};

/* These return true once a build is found that every processor can run, which ends the search. */
bool search_file(struct library_search *search, const char *path, const char *origin);
/* @list is like LD_LIBRARY_PATH, or NULL. $ORIGIN is @origin; without that, no token counts. */
bool search_folders(struct library_search *search, const char *list, const char *origin);
bool search_system(struct library_search *search);

/* Whether the library file @file_name is what @name stands for: libc, libc.so.6, ssl. */
bool library_is_called(const char *file_name, const char *name);
