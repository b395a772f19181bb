/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For loader.c: looks for one library in folders and in ld.so.cache, as a dynamic loader does. */
#pragma once

#include "base/map.h"
#include "program/loader/launch.h"
#include "program/loader/ld_cache.h"

/* What is built into a dynamic loader. */
struct loader_traits {
	bool is_musl;
	const char *lib;	/* what $LIB stands for */
	const char *cache_path; /* NULL for musl, which has no cache */
	struct strings system_folders;
	struct ld_cache cache;
	bool has_cache; /* cache has been read, though it may be empty */
	/* For each folder seen so far, a struct strings of its processor-specific subfolders. */
	struct map hwcaps_folders;
};

/* Reads them out of @program's interpreter. Either may be NULL, which gives the usual places. */
struct loader_traits loader_traits(const struct launch *launch, const struct binary *program,
				   const struct binary *interpreter);

struct found_library {
	struct binary *binary;
	const char *path; /* as it was found, before links were followed */
};

/* The search for one library. The caller fills in what is wanted, which is all before found. */
struct library_search {
	const struct launch *launch;
	struct loader_traits *traits;
	const struct arch *arch; /* that the library must have, or NULL */
	const char *name;
	bool is_short_name; /* name may be as a user writes it, such as libc or ssl */
	/* Every build that some processor would get. If the search ended, the baseline is last. */
	struct VEC(struct found_library) found;
	const char *problem; /* why we were not permitted to open a candidate, or NULL */
};

/*
 * Each of the next three adds to search->found. It returns true once it has found the baseline
 * build, which every processor can run; that ends the search. This one tries a single path.
 */
bool search_file(struct library_search *search, const char *path, const char *origin);
/*
 * Tries the folders of @list, which is like LD_LIBRARY_PATH, or NULL. $ORIGIN stands for @origin.
 * If that is NULL, no $ token is expanded at all.
 */
bool search_folders(struct library_search *search, const char *list, const char *origin);
/* Tries ld.so.cache, and then the loader's built-in folders. */
bool search_system(struct library_search *search);

/* Whether the library file @file_name is what @name stands for: libc, libc.so.6, ssl. */
bool library_is_called(const char *file_name, const char *name);
