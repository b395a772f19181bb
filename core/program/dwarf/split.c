// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Split DWARF: gets from a skeleton unit to the unit that has its DIEs.
 *
 * With -gsplit-dwarf the compiler writes most of a unit's DWARF to a .dwo file, which the linker
 * never sees. The program keeps the line table, the addresses, and a skeleton of the unit that says
 * where the rest is. For a program /opt/app, whose skeleton has
 *
 *   DW_AT_dwo_name  "obj/main.dwo"
 *   DW_AT_comp_dir  "/src"
 *
 * libdw tries these files, and takes the unit whose id is the skeleton's:
 *
 *   /opt/app.dwp         a package of all the .dwo files (only since elfutils 0.191)
 *   /opt/obj/main.dwo    relative to the file that has the skeleton
 *   /src/obj/main.dwo    relative to where it was built
 *
 * libdw does that by itself, which leaves three things to do here. The paths come from a file that
 * we do not trust, and opening a FIFO would block for ever, so we work out the same paths and check
 * them first. libdw does not say why it found no unit, so we look for the likely reason. And it
 * does not know DW_AT_GNU_locviews, so we find the bytes that this attribute refers to.
 *
 * In a package, each section is the .dwo files' sections laid end to end. A unit's offsets count
 * from the start of its own part, which DWARF calls its contribution.
 */
#include "program/dwarf/internal.h"

/*
 * This function came with libdw's support for packages. As a weak symbol it is NULL in an older
 * libdw, so it tells what the loaded library can do, whichever header this was built with.
 */
// NOLINTNEXTLINE(readability-redundant-declaration)
__attribute__((weak)) int dwarf_cu_dwp_section_info(Dwarf_CU *unit, unsigned int section,
						    Dwarf_Off *offset, Dwarf_Off *size);

bool is_skeleton(Dwarf_Die *unit)
{
	return dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name);
}

/*
 * libdw searches beside the path that /proc gives for the file's descriptor. For a file that was
 * opened by way of a process, that may differ from the path by which we know it.
 */
static const char *path_known_to_libdw(const struct debuginfo *debuginfo)
{
	const struct binary *file = debuginfo->main.file;
	const char *link = text_format(debuginfo->arena, "/proc/self/fd/%d", file->fd);

	return read_link(debuginfo->arena, link) ?: file->path;
}

static bool is_special_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/*
 * The first path that libdw would try for the .dwo file @name and that is something other than a
 * regular file or a folder, or NULL.
 */
static const char *find_special_file(struct debuginfo *debuginfo, Dwarf_Die *skeleton,
				     const char *name)
{
	SCRATCH(scratch, debuginfo->arena);
	const char *origin = debuginfo->split_origin, *folder = folder_of(scratch, origin);
	const char *build_folder = die_string(skeleton, DW_AT_comp_dir) ?: "";
	const char *paths[] = {
		dwarf_cu_dwp_section_info ? text_format(scratch, "%s.dwp", origin) : "",
		*name == '/' ? name : text_format(scratch, "%s/%s", folder, name),
		*build_folder == '/' ? text_format(scratch, "%s/%s", build_folder, name)
				     : text_format(scratch, "%s/%s/%s", folder, build_folder, name)
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (is_special_file(paths[i]))
			return text_copy(debuginfo->arena, paths[i]);
	return NULL;
}

static bool exists(const char *path)
{
	struct stat status;

	return !stat(path, &status);
}

static const char *why_unit_is_missing(const struct debuginfo *debuginfo, const char *name)
{
	struct arena *arena = debuginfo->arena;
	const char *expected = text_format(arena, "%s.dwp", debuginfo->split_origin);
	const char *package =
		exists(expected) ? expected : text_format(arena, "%s.dwp", debuginfo->binary->path);

	if (!exists(package))
		return text_format(arena,
				   "the split DWARF file %s is missing, from another build, or not "
				   "a plain .dwo",
				   name);
	if (!dwarf_cu_dwp_section_info)
		return text_format(arena,
				   "this libdw cannot read the package %s (that needs elfutils "
				   "0.191), and the split DWARF file %s is not there",
				   package, name);
	if (package != expected)
		return text_format(
			arena, "libdw looks for the package %s only beside the debug file, as %s",
			package, expected);
	/* The file was rebuilt in memory, so libdw had no descriptor to start its search from. */
	if (debuginfo->main.pending.count)
		return text_format(
			arena,
			"the package %s cannot be used, since libelf cannot decompress the "
			"DWARF of %s; objcopy --decompress-debug-sections can",
			package, debuginfo->main.file->path);
	return text_format(arena,
			   "the package %s is damaged, or from another build: it does not hold %s",
			   package, name);
}

bool find_split_unit(struct debuginfo *debuginfo, Dwarf_Die *skeleton, Dwarf_Die *split)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute))
			?: "";
	const char *special;

	if (!debuginfo->split_origin)
		debuginfo->split_origin = path_known_to_libdw(debuginfo);
	special = find_special_file(debuginfo, skeleton, name);
	if (!special && !dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) &&
	    split->addr)
		return true;
	if (!debuginfo->damage)
		record_damage(debuginfo,
			      special ? text_format(debuginfo->arena,
						    "the split DWARF file %s is not a regular file",
						    special)
				      : why_unit_is_missing(debuginfo, name));
	return false;
}

static struct bytes section_of(Dwarf *split, const char *name)
{
	Elf *elf = dwarf_getelf(split);
	size_t names;

	for (Elf_Scn *section = NULL;
	     !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		Elf_Data *data;
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    equal(elf_strptr(elf, names, header.sh_name), name) &&
		    (data = elf_getdata(section, NULL)) && data->d_buf)
			return (struct bytes){ data->d_buf, data->d_size };
	}
	return (struct bytes){};
}

struct bytes split_location_views(Dwarf_Die *die)
{
	Dwarf_Off start = 0;
	Dwarf_Half version;
	uint8_t offset_size;
	struct bytes lists;

	if (dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size) ||
	    (dwarf_cu_dwp_section_info &&
	     dwarf_cu_dwp_section_info(die->cu, DW_SECT_LOCLISTS, &start, NULL)))
		return (struct bytes){};
	lists = section_of(dwarf_cu_getdwarf(die->cu),
			   version >= 5 ? ".debug_loclists.dwo" : ".debug_loc.dwo");
	/*
	 * In DWARF 5, gcc counts from after the contribution's header, which is a length of 4 or 12
	 * bytes and then 8 bytes more.
	 */
	if (version >= 5)
		start += (offset_size == 8 ? 12 : 4) + 8;
	return start < lists.size ? (struct bytes){ lists.at + start, lists.size - start }
				  : (struct bytes){};
}
