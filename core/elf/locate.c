// SPDX-License-Identifier: LGPL-2.1-or-later
#include "elf/locate.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/map.h"
#include "elf/dynamic.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48
#define MOST_LIBRARIES 512
#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct search {
	const struct context *context;
	int root;
	const struct arch *arch; /* that a library must have, or NULL */
	const char *name;
	bool is_exact;
	struct binary *found;
};

bool library_is_called(const char *file_name, const char *name)
{
	const char *rest = after_prefix(file_name, name);

	if (!rest && after_prefix(file_name, "lib"))
		rest = after_prefix(file_name + strlen("lib"), name);
	if (!rest || !strstr(file_name, ".so"))
		return false;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	return after_prefix(rest, ".so") || (*rest == '-' && is_digit(rest[1]));
}

/* Linker scripts, and libraries for another architecture, are passed over. */
static bool try_library(struct search *search, const char *path)
{
	struct binary *binary;

	if (!failed(binary_open(search->context, search->root, path, &binary)) &&
	    (!search->arch || binary->arch == search->arch))
		search->found = binary;
	return search->found;
}

static struct strings list_in_root(const struct search *search, const char *folder)
{
	struct arena *arena = search->context->arena;

	if (search->root != OUR_ROOT)
		folder = text_format(arena, "/proc/self/fd/%d/%s", search->root,
				     real_path(arena, search->root, folder));
	return list_folder(arena, folder);
}

static bool search_folder(struct search *search, const char *folder)
{
	struct arena *arena = search->context->arena;
	struct strings names = {};

	if (try_library(search, text_format(arena, "%s/%s", folder, search->name)))
		return true;
	if (!search->is_exact)
		names = list_in_root(search, folder);
	for (size_t i = names.count; i--;)
		if (library_is_called(names.at[i], search->name) &&
		    try_library(search, text_format(arena, "%s/%s", folder, names.at[i])))
			return true;
	return false;
}

static bool search_folders(struct search *search, const char *list, const char *origin)
{
	struct arena *arena = search->context->arena;
	struct strings folders = text_split(arena, list ?: "", ":");

	vec_each(folder, &folders) {
		const char *rest =
			after_prefix(*folder, "$ORIGIN") ?: after_prefix(*folder, "${ORIGIN}");

		if (search_folder(search,
				  rest ? text_format(arena, "%s%s", origin, rest) : *folder))
			return true;
	}
	return false;
}

/* Entries are sorted with the newest version, and the most capable build of it, first. */
static bool search_cache(struct search *search)
{
	struct bytes cache, strings;
	TEXT(content, search->context->arena);
	struct reader entries;
	SCOPED_FD(fd, -1);

	if (failed(open_regular(search->root, "/etc/ld.so.cache", &fd)) ||
	    failed(read_fd(content.arena, fd, "", (size_t)16 << 20, &content)))
		return false;
	cache.at = memmem(content.at, content.count, CACHE_MAGIC, strlen(CACHE_MAGIC));
	if (!cache.at)
		return false;
	cache.size = content.count - ((const char *)cache.at - content.at);
	strings = string_table(cache);
	entries = reader_at(cache, strlen(CACHE_MAGIC), HOST_IS_BIG_ENDIAN);
	for (uint64_t left = read_number(&entries, 4), skip = CACHE_HEADER_SIZE - 20;
	     left-- && read_skip(&entries, skip); skip = 16) {
		const char *name = string_at(strings, read_number(&entries, 4));
		const char *path = string_at(strings, read_number(&entries, 4));

		if (name && path &&
		    (search->is_exact ? equal(name, search->name)
				      : library_is_called(name, search->name)) &&
		    try_library(search, path))
			return true;
	}
	return false;
}

static const char *our_variable(const struct search *search, const char *name)
{
	return search->root == OUR_ROOT ? getenv(name) : NULL;
}

static bool search_system(struct search *search)
{
	struct arena *arena = search->context->arena;
	struct strings multiarch;

	if (search_cache(search) ||
	    search_folders(search, "/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib", ""))
		return true;
	multiarch = list_in_root(search, "/usr/lib");
	return vec_find(name, &multiarch,
			strstr(*name, "-linux-") &&
				search_folder(search, text_format(arena, "/usr/lib/%s", *name)));
}

static bool is_file(int root, const char *path, mode_t any_of)
{
	SCOPED_FD(fd, -1);
	struct stat status;

	return !failed(open_regular(root, path, &fd)) && !fstat(fd, &status) &&
	       (status.st_mode & any_of);
}

const char *find_command(const struct context *context, int root, const char *name)
{
	const char *list = our_variable(&(struct search){ .root = root }, "PATH") ?: DEFAULT_PATH;
	struct strings folders = text_split(context->arena, list, ":");

	vec_each(folder, &folders) {
		const char *path = text_format(context->arena, "%s/%s", *folder, name);

		if (is_file(root, path, S_IXUSR | S_IXGRP | S_IXOTH))
			return path;
	}
	return NULL;
}

err_t locate_binary(const struct context *context, int root, const char *name,
		    struct binary **binary)
{
	struct search search = { .context = context, .root = root, .name = name };
	struct stat status;
	const char *command;
	struct utsname host;
	bool is_here = root == OUR_ROOT && !stat(name, &status);

	if (strchr(name, '/') || !*name || (is_here && !S_ISDIR(status.st_mode)))
		return binary_open(context, root, name, binary);
	command = find_command(context, root, name);
	if (command)
		return binary_open(context, root, command, binary);
	search.arch = uname(&host) ? NULL : arch_of_uname(host.machine);
	if (search_folders(&search, our_variable(&search, "LD_LIBRARY_PATH"), ".") ||
	    search_system(&search)) {
		*binary = search.found;
		return NULL;
	}
	if (is_here)
		return binary_open(context, root, name, binary);
	return fail(SDTPROBE_ENOTFOUND,
		    "cannot find '%s': it is not in this folder, on PATH or among the libraries",
		    name);
}

static struct binary *locate_dependency(const struct binary *program, const struct binary *user,
					const char *name)
{
	struct search search = { .context = user->context,
				 .root = user->root,
				 .arch = user->arch,
				 .name = name,
				 .is_exact = true };
	struct arena *arena = user->context->arena;
	struct strings runpath = dynamic_strings(arena, user, DT_RUNPATH);
	const struct binary *holders[] = { user, program };

	if (strchr(name, '/'))
		return try_library(&search, name) ? search.found : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(holders) && !runpath.count; i++) {
		struct strings rpath = dynamic_strings(arena, holders[i], DT_RPATH);

		if (rpath.count &&
		    search_folders(&search, rpath.at[0], folder_of(arena, holders[i]->path)))
			return search.found;
	}
	if (!search_folders(&search, our_variable(&search, "LD_LIBRARY_PATH"), ".") &&
	    !(runpath.count &&
	      search_folders(&search, runpath.at[0], folder_of(arena, user->path))))
		search_system(&search);
	return search.found;
}

struct binaries locate_needed(const struct binary *binary)
{
	struct arena *arena = binary->context->arena;
	struct binaries found = {};
	struct map seen = {};

	for (size_t next = 0; next <= found.count; next++) {
		const struct binary *user = next ? found.at[next - 1] : binary;
		struct strings names = dynamic_strings(arena, user, DT_NEEDED);

		vec_each(name, &names) {
			struct binary *library;

			if (seen.count == MOST_LIBRARIES || !set_add(arena, &seen, *name))
				continue;
			library = locate_dependency(binary, user, *name);
			if (library)
				vec_push(arena, &found, library);
			else
				say(binary->context, SDTPROBE_DETAIL,
				    "%s needs %s, which was not found", user->path, *name);
		}
	}
	return found;
}
