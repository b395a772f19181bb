// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns the file numbers in line tables and in attributes such as DW_AT_decl_file into paths.
 *
 * DWARF gives a path in up to three parts: the folder in which the unit was built, a folder from
 * the line table, and a name. For example "/src/build", "../lib" and "util.c" make
 * "/src/lib/util.c". The path is the same whether line_skim.c or libdw has read the table.
 */
#include "program/dwarf/source_files.h"

void need_line_tables(struct debuginfo *debuginfo)
{
	err_t error = image_need(&debuginfo->main, IMAGE_LINES);

	error = error ?: image_need(&debuginfo->common, IMAGE_LINES);
	if (error)
		record_damage(debuginfo, error_text(debuginfo->arena, error));
}

/* Resolves "." and ".." in the text alone, since the sources need not be on this machine. */
static const char *without_dots(struct arena *arena, const char *path)
{
	struct strings parts = text_split(arena, path, "/"), kept = {};

	vec_each(part, &parts) {
		if (equal(*part, "..") && kept.count && !equal(*vec_last(&kept), ".."))
			kept.count--;
		else if (!equal(*part, "."))
			vec_push(arena, &kept, *part);
	}
	return text_format(arena, "%s%s", *path == '/' ? "/" : "",
			   strings_join(arena, &kept, "/", SIZE_MAX));
}

/* The build folder may itself be relative, and then @name may already start with it. */
static const char *full_path(struct arena *arena, const char *build_folder, const char *name)
{
	if (*name != '/' && build_folder &&
	    !(after_prefix(name, build_folder) && name[strlen(build_folder)] == '/'))
		name = text_format(arena, "%s/%s", build_folder, name);
	return strstr(name, "./") || strstr(name, "//") ? without_dots(arena, name) : name;
}

/* libdw keeps one string for each file of a unit, so that string's address can key the cache. */
const char *path_by_libdw(struct debuginfo *debuginfo, Dwarf_Die *unit_die, const char *name)
{
	void **path = name ? map_place_number(debuginfo->arena, &debuginfo->paths, (uintptr_t)name)
			   : NULL;

	if (path && !*path)
		*path = (void *)full_path(debuginfo->arena, die_string(unit_die, DW_AT_comp_dir),
					  name);
	return path ? *path : NULL;
}

bool skim_source_files(struct arena *arena, const struct unit *unit,
		       const struct unit_heading *heading, struct source_files *files)
{
	*files = (struct source_files){ .arena = arena, .build_folder = heading->folder };
	if (!skim_line_table(arena, unit, heading->line_offset, &files->table))
		return false;
	files->paths = arena_alloc(arena, files->table.files.count, sizeof(*files->paths));
	return true;
}

static const char *path_of(struct arena *arena, const struct source_files *files,
			   const struct line_file *file)
{
	return full_path(arena, files->build_folder,
			 *file->name == '/'
				 ? file->name
				 : text_format(arena, "%s/%s", file->folder, file->name));
}

const char *source_path(struct source_files *files, uint64_t number)
{
	if (number >= files->table.files.count)
		return NULL;
	if (!files->paths[number] && !files->is_narrowed)
		files->paths[number] = path_of(files->arena, files, &files->table.files.at[number]);
	return files->paths[number];
}

bool keep_source_files(struct arena *arena, struct source_files *files, const char *tail)
{
	bool has_any = false;

	files->is_narrowed = true;
	vec_each(file, &files->table.files) {
		const char *path = equal(base_name(file->name), base_name(tail))
					   ? path_of(files->arena, files, file)
					   : NULL;

		if (path && path_ends_with(path, tail)) {
			files->paths[file - files->table.files.at] = text_copy(arena, path);
			has_any = true;
		}
	}
	return has_any;
}

struct source_files *unit_source_files(struct debuginfo *debuginfo, struct unit *unit)
{
	struct unit_heading heading;
	struct source_files files;

	if (unit->tried_files)
		return unit->files;
	unit->tried_files = true;
	need_line_tables(debuginfo);
	if (!debuginfo->is_plain && skim_heading(debuginfo->arena, debuginfo, unit, &heading) &&
	    skim_source_files(debuginfo->arena, unit, &heading, &files))
		unit->files = arena_copy(debuginfo->arena, &files, sizeof(files));
	return unit->files;
}

const char *file_of_attribute(struct debuginfo *debuginfo, Dwarf_Attribute *attribute)
{
	Dwarf_Die unit_die, skeleton;
	Dwarf_Files *files;
	Dwarf_Half version;
	struct unit *unit;
	Dwarf_Word index;
	uint8_t type;
	size_t count;

	need_line_tables(debuginfo);
	/* Before DWARF 5, files are numbered from 1, and 0 means none. */
	if (dwarf_formudata(attribute, &index) ||
	    dwarf_cu_info(attribute->cu, &version, &type, &unit_die, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5))
		return NULL;
	unit = unit_holding(debuginfo, unit_die.addr);
	if (unit && unit_source_files(debuginfo, unit))
		return source_path(unit->files, index);
	/* Use the skeleton's table. The one in the .dwo file serves only its type units. */
	if (type == DW_UT_split_compile &&
	    !dwarf_cu_info(attribute->cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL) &&
	    skeleton.addr)
		unit_die = skeleton;
	if (dwarf_getsrcfiles(&unit_die, &files, &count) || index >= count)
		return NULL;
	return path_by_libdw(debuginfo, &unit_die, dwarf_filesrc(files, index, NULL, NULL));
}
