// SPDX-License-Identifier: LGPL-2.1-or-later
#include "program/elf/debugfile.h"

#include <libdeflate.h>

#include "program/elf/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

bool binary_has_dwarf(const struct binary *binary)
{
	return section_bytes(binary, binary_section(binary, ".debug_info")
					     ?: binary_section(binary, ".zdebug_info"))
		.size;
}

/*
 * Build ids are compared if both files have one. The CRC, which reads the whole file,
 * is the fallback.
 */
static bool is_same_build(const struct debug_search *search, const struct binary *file)
{
	if (search->build_id && (file->build_id || !search->crc))
		return equal(search->build_id, file->build_id);
	return search->crc && *search->crc == libdeflate_crc32(0, file->image.at, file->image.size);
}

static void record_match(struct debug_search *search, struct binary *file)
{
	if (!search->with_symbols && section_bytes(file, binary_section(file, ".symtab")).size)
		search->with_symbols = file;
	if (binary_has_dwarf(file)) {
		search->with_dwarf = file;
		say(search->context, SDTPROBE_DETAIL, "debug information of %s: %s", search->name,
		    file->path);
	}
}

void debug_search_path(struct debug_search *search, int root, const char *path)
{
	struct arena *arena = search->context->arena;
	const char *problem = NULL;
	struct binary *file;
	err_t error;

	if (search->with_dwarf)
		return;
	if (!strings_contain(&search->tried, path))
		vec_push(arena, &search->tried, path);
	error = binary_open(search->context, root, path, &file);
	if (error && sdtprobe_error_code(error) == SDTPROBE_ENOTFOUND)
		sdtprobe_error_free(error);
	else if (error)
		problem = error_text(arena, error);
	else if (!is_same_build(search, file))
		problem =
			text_format(arena, "%s does not match it: it is from another build", path);
	else if (!search->stripped || !same_file(&file->status, &search->stripped->status))
		record_match(search, search->last_match = file);
	search->mismatch = search->mismatch ?: problem;
}

void debug_search_everywhere(struct debug_search *search, const char *path)
{
	if (search->context->opts.symfs)
		debug_search_path(search, OUR_ROOT, symfs_path(search->context, path));
	if (search->root != OUR_ROOT)
		debug_search_path(search, search->root, path);
	debug_search_path(search, OUR_ROOT, path);
}

static void search_debug_dirs(struct debug_search *search, const char *tail)
{
	const char *const *folder = search->context->opts.debug_dirs;

	for (; folder && *folder; folder++)
		debug_search_path(search, OUR_ROOT,
				  text_format(search->context->arena, "%s/%s", *folder, tail));
}

void debug_search_build_id(struct debug_search *search)
{
	struct arena *arena = search->context->arena;
	const char *stem, *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (!search->build_id)
		return;
	stem = text_format(arena, ".build-id/%.2s/%s", search->build_id, search->build_id + 2);
	search_debug_dirs(search, text_format(arena, "%s.debug", stem));
	debug_search_everywhere(search, text_format(arena, SYSTEM_DEBUG_DIR "/%s.debug", stem));
	if (!cache && home)
		cache = text_format(arena, "%s/.debug", home);
	if (cache) {
		debug_search_path(search, OUR_ROOT, text_format(arena, "%s/%s/debug", cache, stem));
		debug_search_path(search, OUR_ROOT, text_format(arena, "%s/%s/elf", cache, stem));
	}
}

void debug_search_debuginfod(struct debug_search *search)
{
	const char *path;

	if (search->with_dwarf || !search->build_id || search->context->is_side_lookup ||
	    !debuginfod_is_configured())
		return;
	path = debuginfod_fetch(search->context, search->build_id, NULL);
	if (path)
		debug_search_path(search, OUR_ROOT, path);
	else
		vec_push(search->context->arena, &search->tried, "the servers in DEBUGINFOD_URLS");
}

/*
 * .gnu_debuglink holds a file name, padding to a multiple of 4 bytes, and that file's CRC-32.
 * Without the section, NAME.debug is tried, provided that a build id can confirm the match.
 */
static void search_debuglink(struct debug_search *search, const struct binary *binary)
{
	struct bytes bytes = section_bytes(binary, binary_section(binary, ".gnu_debuglink"));
	struct reader reader = binary_reader(binary, bytes);
	struct arena *arena = search->context->arena;
	const char *name = base_name(read_string(&reader)),
		   *folder = folder_of(arena, binary->path);
	uint32_t crc;

	read_skip(&reader, -(bytes.size - reader.left) & 3);
	crc = read_number(&reader, 4);
	if (!reader.overrun)
		search->crc = arena_copy(arena, &crc, sizeof(crc));
	else if (search->build_id)
		name = text_format(arena, "%s.debug", base_name(binary->path));
	else
		return;
	search_debug_dirs(search, name);
	search_debug_dirs(search, text_format(arena, "%s/%s", folder, name));
	if (!equal(name, base_name(binary->path)))
		debug_search_everywhere(search, text_format(arena, "%s/%s", folder, name));
	debug_search_everywhere(search, text_format(arena, "%s/.debug/%s", folder, name));
	debug_search_everywhere(search, text_format(arena, SYSTEM_DEBUG_DIR "%s/%s", folder, name));
}

void debug_search_binary(struct debug_search *search, struct binary *binary)
{
	const struct context *context = binary->context;

	*search = (struct debug_search){ .context = context,
					 .root = binary->root,
					 .name = binary->path,
					 .build_id = binary->build_id };
	search->stripped = binary;
	record_match(search, binary);
	if (search->with_dwarf)
		return;
	debug_search_build_id(search);
	search_debuglink(search, binary);
	/* Last, an unstripped file of the same name. Only a build id can show that it matches. */
	if (!binary->build_id)
		return;
	search_debug_dirs(search, base_name(binary->path));
	if (context->opts.symfs)
		debug_search_path(search, OUR_ROOT, symfs_path(context, binary->path));
}

err_t debug_search_common(const struct binary *debug, struct binary **common)
{
	struct reader reader = binary_reader(
		debug, section_bytes(debug, binary_section(debug, ".gnu_debugaltlink")));
	struct arena *arena = debug->context->arena;
	const char *path = read_string(&reader);
	struct debug_search search = { .context = debug->context,
				       .root = debug->root,
				       .name = path };

	*common = NULL;
	/* The section holds the common file's path, and then its build id. */
	if (!*path || reader.left < 2)
		return NULL;
	search.build_id = text_hex(arena, reader.at, MINIMUM(reader.left, 64));
	if (*path != '/')
		path = text_format(arena, "%s/%s", folder_of(arena, debug->path), path);
	debug_search_everywhere(&search, path);
	debug_search_build_id(&search);
	if (after_prefix(path, SYSTEM_DEBUG_DIR "/"))
		search_debug_dirs(&search, after_prefix(path, SYSTEM_DEBUG_DIR "/"));
	search_debug_dirs(&search, base_name(path));
	debug_search_path(
		&search, debug->root,
		text_format(arena, "%s/%s", folder_of(arena, debug->path), base_name(path)));
	debug_search_debuginfod(&search);
	/* A common file may hold only strings, and so have no .debug_info. */
	*common = search.with_dwarf ?: search.last_match;
	if (*common)
		return NULL;
	return with_context(debug_search_failure(&search), "%s needs a common file made by dwz",
			    debug->path);
}

err_t debug_search_failure(const struct debug_search *search)
{
	const char *tried = strings_join(search->context->arena, &search->tried, ", ", 12);
	err_t error;

	if (search->mismatch)
		error = fail(SDTPROBE_ENOTFOUND, "no usable debug information for %s: %s",
			     search->name, search->mismatch);
	else if (search->last_match)
		error = fail(SDTPROBE_ENOTFOUND,
			     "no debug information for %s: %s was found, but holds no DWARF",
			     search->name, search->last_match->path);
	else
		error = fail(SDTPROBE_ENOTFOUND, "no debug information found for %s", search->name);
	return with_hint(error, "build with -g, install its debug package, or give %s%s%s",
			 option_name(search->context, "sdtprobe_opts.debug_dirs"),
			 *tried ? "; tried " : "", tried);
}
