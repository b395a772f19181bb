// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/loader/locate.h"

static err_t open_one(const struct launch *launch, const char *path, struct binaries *builds)
{
	struct binary *binary;

	TRY(binary_open(launch->context, launch->root, path, &binary));
	vec_push(launch->context->arena, builds, binary);
	return NULL;
}

/* Whether the program's libraries come before PATH. "curl" means the command, not libcurl. */
static bool names_only_libraries(const char *name)
{
	return after_prefix(name, "lib") || strstr(name, ".so");
}

static bool names_the_program(const struct loader *loader, const char *name)
{
	return loader->program && (equal(base_name(loader->program->path), name) ||
				   equal(base_name(loader->launch.program_name ?: ""), name));
}

static struct binaries find_library(struct loader *loader, const char *name)
{
	struct binaries builds = loader_find_loaded(loader, name);

	builds = builds.count ? builds : loader_find_loadable(loader, name);
	/* A child of the program may use the library, with another architecture or loader. */
	if (!builds.count && loader->program)
		builds = loader_find_loadable(loader_new(&loader->launch, NULL), name);
	return builds;
}

err_t locate_binary(struct loader *loader, const char *name, struct binaries *builds)
{
	const struct launch *launch = &loader->launch;
	struct stat status;
	bool is_here = launch->root == OUR_ROOT && !stat(name, &status);
	const char *command;

	*builds = (struct binaries){};
	if (strchr(name, '/') || !*name)
		return open_one(launch, name, builds);
	if (names_the_program(loader, name))
		vec_push(launch->context->arena, builds, loader->program);
	else if (names_only_libraries(name))
		*builds = loader_find_loaded(loader, name);
	if (builds->count)
		return NULL;
	if (is_here && !S_ISDIR(status.st_mode))
		return open_one(launch, name, builds);
	command = find_command(launch, name);
	if (command)
		return open_one(launch, command, builds);
	*builds = find_library(loader, name);
	if (builds->count)
		return NULL;
	/* Only a folder has the name. Trying to open it gives the error that says so. */
	if (is_here)
		return open_one(launch, name, builds);
	return fail(
		SDTPROBE_ENOTFOUND,
		"cannot find '%s': it is not in this folder, on PATH or among the libraries%s%s",
		name, loader->program ? " that can be loaded by " : "",
		loader->program ? loader->program->path : "");
}
