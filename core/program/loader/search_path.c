// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Looking for a library in a folder takes more than joining two names. The folder's name may hold
 * the tokens $ORIGIN, $LIB and $PLATFORM, and glibc first looks in subfolders for builds that need
 * certain processor features ("hwcaps"). For libz.so.1 in $ORIGIN/../lib, asked for by a program in
 * /opt/bin, the candidates include:
 *
 *	/opt/bin/../lib/glibc-hwcaps/x86-64-v3/libz.so.1    for some processors
 *	/opt/bin/../lib/tls/haswell/libz.so.1               likewise, before glibc 2.37
 *	/opt/bin/../lib/libz.so.1                           the baseline build
 *
 * The real loader takes the first that suits the processor. We do not repeat its choice, which the
 * environment can change, and a probe in the wrong build would stay silent. So every special build
 * is collected, and the search goes on until it finds a baseline build, past which no loader would
 * look. Each possible value of $PLATFORM, and each entry of the cache that needs hwcaps, counts as
 * a special build too.
 *
 * The system's folders, the path of the cache and the value of $LIB differ by distribution. They
 * are taken from the program's own loader, so that they are right inside a container too.
 */
#include "program/loader/search_path.h"

#define USUAL_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"
#define MUSL_FOLDERS "/lib:/usr/local/lib:/usr/lib"
#define DEEPEST_LEGACY_FOLDER 4

/* What $PLATFORM can be: the kernel's AT_PLATFORM, or on x86 glibc's own name for the processor. */
static const char *const platforms[] = { "x86_64", "haswell", "xeon_phi", "i686",
					 "i586",   "aarch64", "v7l",	  "v8l",
					 "power8", "power9",  "power10",  "z13",
					 "z14",	   "z15",     "z16",	  NULL };
/* Before 2.37, glibc also looks in subfolders with these names and the platform's, nested. */
static const char *const legacy_hwcaps[] = { "tls", "avx512_1", "sse2", "atomics", NULL };

bool library_is_called(const char *file_name, const char *name)
{
	const char *rest;

	/*
	 * musl's libc.so is also its loader, ld-musl-ARCH.so.1, and on Alpine libc.musl-ARCH.so.1.
	 */
	if (after_prefix(file_name, "ld-musl-") || after_prefix(file_name, "libc.musl-"))
		if (library_is_called("libc.so", name))
			return true;
	rest = after_prefix(file_name, name);
	if (!rest && after_prefix(file_name, "lib"))
		rest = after_prefix(file_name + strlen("lib"), name);
	if (!rest || !strstr(file_name, ".so"))
		return false;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	return after_prefix(rest, ".so") || (*rest == '-' && is_digit(rest[1]));
}

static struct strings list_in_root(const struct launch *launch, const char *folder)
{
	struct arena *arena = launch->context->arena;

	if (launch->root != OUR_ROOT)
		folder = text_format(arena, "/proc/self/fd/%d/%s", launch->root,
				     real_path(arena, launch->root, folder));
	return list_folder(arena, folder);
}

/*
 * The interpreter PREFIX/lib/ld-musl-ARCH.so.1 reads its folders from PREFIX/etc/ld-musl-ARCH.path.
 */
static void read_musl_traits(const struct launch *launch, const char *interpreter,
			     struct loader_traits *traits)
{
	struct arena *arena = launch->context->arena;
	const char *name = base_name(interpreter);
	const char *path = text_format(arena, "%s/etc/%.*s.path",
				       folder_of(arena, folder_of(arena, interpreter)),
				       (int)strcspn(name, "."), name);

	traits->is_musl = true;
	traits->cache_path = NULL;
	traits->system_folders = text_split(
		arena, try_read_in_root(arena, launch->root, path) ?: MUSL_FOLDERS, ":\n");
}

/*
 * Each distribution builds its own paths into glibc's loader, where they are plain strings. The
 * folders end in a slash, and $LIB is the first of them from its "lib" on.
 */
static void read_glibc_traits(struct arena *arena, const struct binary *interpreter,
			      struct loader_traits *traits)
{
	struct reader strings = binary_reader(
		interpreter, section_bytes(interpreter, binary_section(interpreter, ".rodata")));

	while (strings.left && !strings.overrun) {
		const char *string = read_string(&strings);

		if (*string == '/' && ends_with(string, "/ld.so.cache"))
			traits->cache_path = string;
		if (*string == '/' && strstr(string, "/lib") && ends_with(string, "/"))
			vec_push(arena, &traits->system_folders,
				 text_slice(arena, string, strlen(string) - 1));
	}
	if (traits->system_folders.count)
		traits->lib = strstr(traits->system_folders.at[0], "/lib") + 1;
}

struct loader_traits loader_traits(const struct launch *launch, const struct binary *program,
				   const struct binary *interpreter)
{
	struct loader_traits traits = { .lib = "lib", .cache_path = "/etc/ld.so.cache" };

	if (program && program->interpreter &&
	    after_prefix(base_name(program->interpreter), "ld-musl-"))
		read_musl_traits(launch, program->interpreter, &traits);
	else if (interpreter)
		read_glibc_traits(launch->context->arena, interpreter, &traits);
	return traits;
}

/* Linker scripts, and libraries for another architecture, are passed over. */
static bool try_library(struct library_search *search, const char *path)
{
	const struct context *context = search->launch->context;
	struct binary *binary;
	err_t error;

	path = launch_path(search->launch, path);
	error = binary_open(context, search->launch->root, path, &binary);
	if (error && sdtprobe_error_code(error) == SDTPROBE_EPERMISSION) {
		search->problem = error_text(context->arena, error);
		return false;
	}
	if (failed(error) || (search->arch && binary->arch != search->arch))
		return false;
	if (!vec_find(each, &search->found, same_file(&each->binary->status, &binary->status)))
		vec_push(context->arena, &search->found, (struct found_library){ binary, path });
	return true;
}

/*
 * For a short name the folder is read backwards, so that libssl.so.3 is tried before libssl.so.1.
 */
static bool try_folder(struct library_search *search, const char *folder)
{
	struct arena *arena = search->launch->context->arena;
	struct strings names = {};

	if (try_library(search, text_format(arena, "%s/%s", folder, search->name)))
		return true;
	if (search->is_short_name)
		names = list_in_root(search->launch, launch_path(search->launch, folder));
	for (size_t i = names.count; i--;)
		if (library_is_called(names.at[i], search->name) &&
		    try_library(search, text_format(arena, "%s/%s", folder, names.at[i])))
			return true;
	return false;
}

static void add_legacy_folders(const struct launch *launch, const char *folder, unsigned int depth,
			       struct strings *folders)
{
	const char *const *lists[] = { legacy_hwcaps, platforms };
	struct arena *arena = launch->context->arena;

	for (size_t i = 0; i < ARRAY_SIZE(lists) && depth < DEEPEST_LEGACY_FOLDER; i++) {
		for (const char *const *name = lists[i]; *name; name++) {
			const char *path = text_format(arena, "%s/%s", folder, *name);

			if (!exists_in_root(launch->root, path))
				continue;
			vec_push(arena, folders, path);
			add_legacy_folders(launch, path, depth + 1, folders);
		}
	}
}

/* The subfolders of @folder that hold builds for some processors only. */
static const struct strings *hwcaps_folders(struct library_search *search, const char *folder)
{
	const struct launch *launch = search->launch;
	struct arena *arena = launch->context->arena;
	struct strings *folders = map_get(&search->traits->hwcaps_folders, folder);
	const char *absolute = launch_path(launch, folder), *parent;

	if (folders)
		return folders;
	folders = arena_alloc(arena, 1, sizeof(*folders));
	*map_place(arena, &search->traits->hwcaps_folders, folder) = folders;
	if (search->traits->is_musl || !exists_in_root(launch->root, absolute))
		return folders;
	parent = text_format(arena, "%s/glibc-hwcaps", absolute);
	*folders = list_in_root(launch, parent);
	vec_each(name, folders)
		*name = text_format(arena, "%s/%s", parent, *name);
	add_legacy_folders(launch, absolute, 0, folders);
	return folders;
}

static bool search_folder(struct library_search *search, const char *folder)
{
	const struct strings *special = hwcaps_folders(search, folder);

	vec_each(each, special)
		try_folder(search, *each);
	return try_folder(search, folder);
}

/* Replaces $TOKEN and ${TOKEN}. */
static const char *substitute(struct arena *arena, const char *path, const char *token,
			      const char *value)
{
	const char *braced = text_format(arena, "{%s}", token);
	TEXT(result, arena);

	for (const char *dollar; (dollar = strchr(path, '$'));) {
		const char *rest = after_prefix(dollar + 1, token);

		if (!rest || is_word_char(*rest))
			rest = after_prefix(dollar + 1, braced);
		text_add_bytes(&result, path, dollar - path);
		text_add(&result, rest ? value : "$");
		path = rest ?: dollar + 1;
	}
	text_add(&result, path);
	return text_string(&result);
}

/* Calls @try_path on each path that @path can become once its tokens are expanded. */
static bool search_expansions(struct library_search *search, const char *path, const char *origin,
			      bool (*try_path)(struct library_search *search, const char *path))
{
	struct arena *arena = search->launch->context->arena;

	if (!origin || !strchr(path, '$'))
		return try_path(search, path);
	path = substitute(arena, substitute(arena, path, "LIB", search->traits->lib), "ORIGIN",
			  origin);
	if (equal(path, substitute(arena, path, "PLATFORM", "")))
		return try_path(search, path);
	for (const char *const *platform = platforms; *platform; platform++)
		try_path(search, substitute(arena, path, "PLATFORM", *platform));
	return false;
}

bool search_file(struct library_search *search, const char *path, const char *origin)
{
	return search_expansions(search, path, search->traits->is_musl ? NULL : origin,
				 try_library);
}

bool search_folders(struct library_search *search, const char *list, const char *origin)
{
	struct arena *arena = search->launch->context->arena;
	char *rest = list && *list ? text_copy(arena, list) : NULL;
	bool is_musl = search->traits->is_musl;

	/* musl expands only $ORIGIN, and ignores the whole list if it has any other token. */
	if (is_musl && origin && rest && strchr(substitute(arena, list, "ORIGIN", ""), '$'))
		return false;
	/* To glibc an empty entry is the working folder. */
	for (const char *folder; (folder = strsep(&rest, is_musl ? ":\n" : ":;"));)
		if ((*folder || !is_musl) &&
		    search_expansions(search, *folder ? folder : ".", origin, search_folder))
			return true;
	return false;
}

static bool search_cache(struct library_search *search)
{
	struct loader_traits *traits = search->traits;
	bool is_short_name = search->is_short_name;
	const char *name = search->name;

	if (!traits->has_cache && traits->cache_path)
		traits->cache = ld_cache_read(search->launch->context->arena, search->launch->root,
					      traits->cache_path);
	traits->has_cache = true;
	vec_each(each, &traits->cache) {
		if (!(is_short_name ? library_is_called(each->name, name)
				    : equal(each->name, name)) ||
		    !try_library(search, each->path))
			continue;
		if (!each->needs_hwcaps)
			return true;
		/* Keep to this version of the library, whose baseline build is still to come. */
		name = each->name;
		is_short_name = false;
	}
	return false;
}

/* Where the loader is not known, any place that some distribution uses will do. */
static bool search_usual_folders(struct library_search *search)
{
	struct arena *arena = search->launch->context->arena;
	struct strings multiarch;

	if (search_folders(search, USUAL_FOLDERS, ""))
		return true;
	multiarch = list_in_root(search->launch, "/usr/lib");
	return vec_find(name, &multiarch,
			strstr(*name, "-linux-") &&
				search_folder(search, text_format(arena, "/usr/lib/%s", *name)));
}

bool search_system(struct library_search *search)
{
	const struct strings *folders = &search->traits->system_folders;

	if (search_cache(search))
		return true;
	return folders->count ? vec_find(folder, folders, search_folder(search, *folder)) != NULL
			      : search_usual_folders(search);
}
