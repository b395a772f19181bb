/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which libraries the dynamic loader would give a program. Nothing is run to find out. */
#pragma once

#include "program/loader/search_path.h"

struct loaded_object {
	struct binary *binary;
	const char *name;   /* by which it was asked for */
	const char *soname; /* or NULL */
	const char *origin; /* what $ORIGIN stands for in it */
	const struct loaded_object *needed_by;
	/* Another build of the object before it. Which of them is loaded depends on the processor.
	 */
	bool is_variant;
};

struct loaded_objects VEC(struct loaded_object *);

struct loader {
	struct launch launch;
	struct binary *program, *interpreter; /* either may be NULL */
	struct loader_traits traits;
	struct loaded_objects objects;
	bool has_loaded;
	struct strings problems; /* one for each needed library that could not be opened */
};

/* @program may also be a library, or NULL for no program in particular. */
struct loader *loader_new(const struct launch *launch, struct binary *program);
/* The program and all that is loaded with it, in the order in which symbols are looked up. */
const struct loaded_objects *loader_objects(struct loader *loader);
/* The builds of the library with a name such as libc or ssl, among those objects; or none. */
struct binaries loader_find_loaded(struct loader *loader, const char *name);
/* The same, among what a dlopen() by the program could load. */
struct binaries loader_find_loadable(struct loader *loader, const char *name);
