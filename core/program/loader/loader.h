/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which libraries the dynamic loader would give a program. Nothing is run to find out. */
#pragma once

#include "program/loader/search_path.h"

/* The program, or one of its libraries. */
struct loaded_object {
	struct binary *binary;
	const char *name;		       /* by which it was asked for */
	const char *soname;		       /* or NULL */
	const char *origin;		       /* what $ORIGIN stands for in it */
	const struct loaded_object *needed_by; /* the first to ask for it; NULL for the program */
	/* It is another build of the object before it. The processor decides which is loaded. */
	bool is_variant;
};

struct loaded_objects VEC(struct loaded_object *);

struct loader {
	struct launch launch;
	struct binary *program, *interpreter; /* either may be NULL */
	struct loader_traits traits;
	struct loaded_objects objects;
	bool has_loaded;	 /* objects is complete */
	struct strings problems; /* one for each needed library that could not be opened */
};

/* @program may also be a library, or NULL for no program in particular. */
struct loader *loader_new(const struct launch *launch, struct binary *program);
/* The program and all that is loaded with it, in the order in which symbols are looked up. */
const struct loaded_objects *loader_objects(struct loader *loader);
/*
 * The library among those objects that has a name such as libc or ssl: its baseline build, and then
 * any for particular processors. Empty if there is none.
 */
struct binaries loader_find_loaded(struct loader *loader, const char *name);
/* The same, among what a dlopen() by the program could load. */
struct binaries loader_find_loadable(struct loader *loader, const char *name);
