// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A probe is in a file, so a probe in the system's libc sees nothing of a program that brings its
 * own. ldd would tell which file that is, but it runs the program's interpreter, which nobody
 * vouches for, and it cannot look into a container. So the loader's rules are followed here.
 *
 * Say that /opt/app/bin/app has the DT_RUNPATH $ORIGIN/../lib, and needs libdb.so and libc.so.6.
 * Under glibc the objects are:
 *
 *	app           the program
 *	libdb.so      in /opt/app/lib, by the program's DT_RUNPATH
 *	libc.so.6     not there, so from ld.so.cache
 *	libz.so.1     needed by libdb.so; from the cache even if /opt/app/lib has
 *	              one, since a DT_RUNPATH is not inherited
 *	ld-linux...   needed by libc.so.6; it is the program's interpreter
 *
 * The preloaded libraries come first, and then the needed ones, breadth first. A name that an
 * object has already is not loaded again. Any other is looked for in this order:
 *
 *	glibc	the DT_RPATH of the object that needs it, of the one that needed that, and so on,
 *		unless it has a DT_RUNPATH; LD_LIBRARY_PATH; its own DT_RUNPATH; the cache; the
 *		system's folders
 *	musl	LD_LIBRARY_PATH; the DT_RUNPATH or DT_RPATH of each object in that chain; the
 *		system's folders
 *
 * glibc also picks among builds by the processor's features, which tunables can mask. All builds
 * that it could pick are kept. This file has the order of the places; search_path.c looks in each.
 */
#include "program/loader/loader.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "program/elf/dynamic.h"

#define MOST_OBJECTS 2048

static const char *dynamic_string(const struct binary *binary, int64_t tag)
{
	struct strings strings = dynamic_strings(binary->context->arena, binary, tag);

	return strings.count ? strings.at[0] : NULL;
}

/* The loader ignores LD_* variables in a set-user-ID or set-group-ID program run by another. */
static bool is_secure(const struct binary *program)
{
	const struct stat *status = &program->status;

	return ((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != getgid());
}

struct loader *loader_new(const struct launch *launch, struct binary *program)
{
	struct loader *loader = arena_make(launch->context->arena, struct loader, .launch = *launch,
					   .program = program);

	if (program && is_secure(program))
		loader->launch.library_path = loader->launch.preload = NULL;
	return loader;
}

static struct library_search new_search(struct loader *loader, const char *name)
{
	struct library_search search = { .launch = &loader->launch,
					 .traits = &loader->traits,
					 .name = name };
	struct utsname host;

	if (loader->program)
		search.arch = loader->program->arch;
	else if (!uname(&host))
		search.arch = arch_of_uname(host.machine);
	return search;
}

/* Searches the paths built into @requester, into the object that needed it, and so on. */
static bool search_inherited_paths(struct library_search *search,
				   const struct loaded_object *requester)
{
	for (; requester; requester = requester->needed_by) {
		const char *runpath = dynamic_string(requester->binary, DT_RUNPATH);

		if ((!runpath || search->traits->is_musl) &&
		    search_folders(search, runpath ?: dynamic_string(requester->binary, DT_RPATH),
				   requester->origin))
			return true;
	}
	return false;
}

/*
 * Searches in the order given at the top of this file. @requester is NULL if there is no program.
 */
static void search_on_behalf_of(struct loader *loader, const struct loaded_object *requester,
				struct library_search *search)
{
	const char *runpath = requester ? dynamic_string(requester->binary, DT_RUNPATH) : NULL;
	const char *program_origin = requester ? loader->objects.at[0]->origin : ".";
	bool is_musl = loader->traits.is_musl;

	if (!is_musl && !runpath && search_inherited_paths(search, requester))
		return;
	if (search_folders(search, loader->launch.library_path, is_musl ? NULL : program_origin))
		return;
	if (is_musl ? search_inherited_paths(search, requester)
		    : runpath && search_folders(search, runpath, requester->origin))
		return;
	search_system(search);
}

static bool is_loaded(const struct loader *loader, const struct binary *binary)
{
	return vec_find(each, &loader->objects,
			same_file(&(*each)->binary->status, &binary->status));
}

static void add_object(struct loader *loader, struct found_library found, const char *name,
		       const struct loaded_object *requester, bool is_variant)
{
	struct arena *arena = loader->launch.context->arena;

	if (!is_loaded(loader, found.binary) && loader->objects.count < MOST_OBJECTS)
		vec_push(arena, &loader->objects,
			 arena_make(arena, struct loaded_object, .binary = found.binary,
				    .name = name, .soname = dynamic_string(found.binary, DT_SONAME),
				    .origin = folder_of(arena, found.path), .needed_by = requester,
				    .is_variant = is_variant));
}

static void add_interpreter(struct loader *loader, const char *name)
{
	if (loader->interpreter)
		add_object(
			loader,
			(struct found_library){ loader->interpreter, loader->program->interpreter },
			name, loader->objects.at[0], false);
}

/* musl's loader provides all of these libraries itself, and never opens files of these names. */
static bool is_part_of_musl(const char *name)
{
	static const char *const parts[] = { "libc.",  "libpthread.", "librt.",	 "libm.",
					     "libdl.", "libutil.",    "libxnet." };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (after_prefix(name, parts[i]))
			return true;
	return false;
}

static bool is_interpreter(const struct loader *loader, const char *name)
{
	return loader->interpreter &&
	       (loader->traits.is_musl
			? is_part_of_musl(name)
			: equal(name, dynamic_string(loader->interpreter, DT_SONAME)));
}

static void load_library(struct loader *loader, const struct loaded_object *requester,
			 const char *name)
{
	struct library_search search = new_search(loader, name);
	struct arena *arena = loader->launch.context->arena;

	if (strchr(name, '/'))
		search_file(&search, name, requester->origin);
	else if (vec_find(each, &loader->objects,
			  equal((*each)->name, name) || equal((*each)->soname, name)))
		return;
	else if (is_interpreter(loader, name))
		return add_interpreter(loader, name);
	else
		search_on_behalf_of(loader, requester, &search);
	/* The baseline build was found last, and is listed before its variants. */
	for (size_t i = search.found.count; i--;)
		add_object(loader, search.found.at[i], name, requester, i + 1 < search.found.count);
	if (!search.found.count)
		vec_push(arena, &loader->problems,
			 search.problem ?: text_format(arena, "%s was not found", name));
}

static void preload(struct loader *loader)
{
	struct arena *arena = loader->launch.context->arena;
	char *file = loader->traits.is_musl
			     ? NULL
			     : try_read_in_root(arena, loader->launch.root, "/etc/ld.so.preload");
	struct strings names;
	TEXT(all, arena);

	text_add(&all, loader->launch.preload ?: "");
	for (char *line; (line = next_line(&file));)
		text_addf(&all, " %s", strsep(&line, "#"));
	names = text_split(arena, text_string(&all), " \t:");
	vec_each(name, &names)
		load_library(loader, loader->objects.at[0], *name);
}

/*
 * On the first call, opens the interpreter, reads its traits, and makes the program the first
 * object. No library is loaded yet.
 */
static void prepare_for_searches(struct loader *loader)
{
	struct binary *program = loader->program;

	if (loader->traits.lib)
		return;
	if (program && program->interpreter &&
	    failed(binary_open(program->context, loader->launch.root,
			       launch_path(&loader->launch, program->interpreter),
			       &loader->interpreter)))
		loader->interpreter = NULL;
	loader->traits = loader_traits(&loader->launch, program, loader->interpreter);
	if (program)
		add_object(loader, (struct found_library){ program, program->path },
			   base_name(program->path), NULL, false);
}

const struct loaded_objects *loader_objects(struct loader *loader)
{
	struct arena *arena = loader->launch.context->arena;

	prepare_for_searches(loader);
	if (loader->has_loaded || !loader->program)
		return &loader->objects;
	loader->has_loaded = true;
	if (loader->program->interpreter)
		preload(loader);
	/* The list grows while it is walked, which makes the order breadth first. */
	for (size_t i = 0; i < loader->objects.count; i++) {
		const struct loaded_object *requester = loader->objects.at[i];
		struct strings names = dynamic_strings(arena, requester->binary, DT_NEEDED);

		vec_each(name, &names)
			load_library(loader, requester, *name);
	}
	if (loader->interpreter)
		add_interpreter(loader, base_name(loader->program->interpreter));
	strings_sort_unique(&loader->problems);
	return &loader->objects;
}

static bool is_called(const struct loaded_object *object, const char *name)
{
	return library_is_called(base_name(object->name), name) ||
	       library_is_called(base_name(object->binary->path), name) ||
	       library_is_called(base_name(object->soname ?: ""), name);
}

struct binaries loader_find_loaded(struct loader *loader, const char *name)
{
	const struct loaded_objects *objects = loader_objects(loader);
	struct binaries builds = {};

	vec_each(each, objects) {
		if (builds.count && !(*each)->is_variant)
			break;
		if (builds.count || is_called(*each, name))
			vec_push(loader->launch.context->arena, &builds, (*each)->binary);
	}
	return builds;
}

struct binaries loader_find_loadable(struct loader *loader, const char *name)
{
	struct library_search search = new_search(loader, name);
	struct binaries builds = {};

	prepare_for_searches(loader);
	search.is_short_name = true;
	search_on_behalf_of(loader, loader->program ? loader->objects.at[0] : NULL, &search);
	for (size_t i = search.found.count; i--;)
		vec_push(loader->launch.context->arena, &builds, search.found.at[i].binary);
	return builds;
}
