// SPDX-License-Identifier: LGPL-2.1-or-later
/* Line tables, as rows with absolute paths. */
#include "dwarf/internal.h"

static void need_lines(struct debuginfo *debuginfo)
{
	err_t error = image_need(&debuginfo->main, IMAGE_LINES);

	error = error ?: image_need(&debuginfo->common, IMAGE_LINES);
	if (error)
		note_damage(debuginfo, error_text(debuginfo->arena, error));
}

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

/* libdw keeps one string for each file of a unit, so its address is a key. */
static const char *full_path(struct debuginfo *debuginfo, Dwarf_Die *unit_die, const char *name)
{
	const char *folder, *path;

	if (!name)
		return NULL;
	path = map_get_number(&debuginfo->paths, (uintptr_t)name);
	if (path)
		return path;
	folder = die_string(unit_die, DW_AT_comp_dir);
	path = name;
	if (*name != '/' && folder && !(after_prefix(name, folder) && name[strlen(folder)] == '/'))
		path = text_format(debuginfo->arena, "%s/%s", folder, name);
	if (strstr(path, "./") || strstr(path, "//"))
		path = without_dots(debuginfo->arena, path);
	*map_place_number(debuginfo->arena, &debuginfo->paths, (uintptr_t)name) = (void *)path;
	return path;
}

const char *file_of_attribute(struct debuginfo *debuginfo, Dwarf_Attribute *attribute)
{
	Dwarf_Die unit_die, skeleton;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	uint8_t type;
	size_t count;

	need_lines(debuginfo);
	if (dwarf_formudata(attribute, &index) ||
	    dwarf_cu_info(attribute->cu, &version, &type, &unit_die, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5))
		return NULL;
	/* A split unit's own table of files is for its type units. */
	if (type == DW_UT_split_compile &&
	    !dwarf_cu_info(attribute->cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL) &&
	    skeleton.addr)
		unit_die = skeleton;
	if (dwarf_getsrcfiles(&unit_die, &files, &count) || index >= count)
		return NULL;
	return full_path(debuginfo, &unit_die, dwarf_filesrc(files, index, NULL, NULL));
}

static void read_rows(struct debuginfo *debuginfo, struct unit *unit)
{
	struct line_row row = {};
	Dwarf_Lines *lines;
	Dwarf_Die die;
	size_t count;

	unit->has_rows = true;
	need_lines(debuginfo);
	if (!unit_dies(debuginfo, unit, NULL, &die) || dwarf_getsrclines(&die, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		bool is_statement = false, is_end = true;
		int number = 0, column = 0;
		Dwarf_Addr address = 0;

		dwarf_lineendsequence(line, &is_end);
		dwarf_lineaddr(line, &address);
		if (is_end)
			continue;
		row.view = address == row.address ? row.view + 1 : 0;
		if (row.view && unit->rows.count && vec_last(&unit->rows)->address == address)
			vec_last(&unit->rows)->is_marker = true;
		row.address = address;
		dwarf_linebeginstatement(line, &is_statement);
		dwarf_lineprologueend(line, &row.ends_prologue);
		dwarf_lineno(line, &number);
		dwarf_linecol(line, &column);
		if (!row.ends_prologue && (!is_statement || number <= 0))
			continue;
		row.line = number;
		row.column = column;
		row.path = full_path(debuginfo, &die, dwarf_linesrc(line, NULL, NULL));
		if (row.path)
			vec_push(debuginfo->arena, &unit->rows, row);
	}
}

static const struct line_rows *unit_rows(struct debuginfo *debuginfo, struct unit *unit)
{
	if (!unit->has_rows)
		read_rows(debuginfo, unit);
	return &unit->rows;
}

static int by_address(const void *a, const void *b)
{
	const struct line_row *left = a, *right = b;

	return COMPARE(left->address, right->address) ?: COMPARE(left->view, right->view);
}

struct line_rows instance_rows(const struct instance *function)
{
	const struct line_rows *all = unit_rows(function->debuginfo, instance_unit(function));
	struct line_rows rows = {};

	vec_each(range, &function->ranges) {
		size_t i = vec_partition(row, all, row->address < range->start);

		for (; i < all->count && all->at[i].address < range->end && rows.count < all->count;
		     i++)
			vec_push(function->debuginfo->arena, &rows, all->at[i]);
	}
	vec_sort(&rows, by_address);
	return rows;
}

/* The header of the unit's line table, which names its files. */
static struct bytes line_header(struct debuginfo *debuginfo, const struct unit *unit)
{
	struct reader reader;
	uint64_t size;
	Dwarf_Die die;

	if (!unit_dies(debuginfo, unit, NULL, &die))
		return (struct bytes){};
	reader = reader_at(debuginfo->main.line, die_number(&die, DW_AT_stmt_list, UINT64_MAX),
			   debuginfo->binary->machine.big_endian);
	size = read_number(&reader, 4) == UINT32_MAX ? 8 : 4;
	read_skip(&reader, size == 8 ? 8 : 0);
	read_skip(&reader, read_number(&reader, 2) >= 5 ? 2 : 0);
	size = read_number(&reader, size);
	return (struct bytes){ reader.at, MINIMUM(size, reader.left) };
}

struct line_rows debuginfo_file_rows(struct debuginfo *debuginfo, const char *tail)
{
	struct sieve sieve = sieve_for_file(debuginfo, base_name(tail));
	struct line_rows rows = {};

	need_lines(debuginfo);
	for (size_t i = 0; i < debuginfo->main_unit_count; i++) {
		struct unit *unit = &debuginfo->units.at[i];
		const char *checked = NULL;
		const struct line_rows *all;
		bool matches = false;

		if (!sieve_passes(&sieve, line_header(debuginfo, unit)))
			continue;
		all = unit_rows(debuginfo, unit);
		vec_each(row, all) {
			if (row->path != checked)
				matches = path_ends_with(checked = row->path, tail);
			if (matches && row->line && unit_at(debuginfo, row->address))
				vec_push(debuginfo->arena, &rows, *row);
		}
	}
	vec_sort(&rows, by_address);
	return rows;
}

/*
 * clang marks the place. With gcc it is the first row after the entry that is for other source
 * text: a stack protector's set-up is a second row for the opening brace.
 */
vaddr_t instance_prologue_end(const struct instance *function)
{
	struct line_rows rows = instance_rows(function);
	const struct line_row *first = vec_find(row, &rows, row->address == function->entry);
	const struct line_row *end = vec_find(row, &rows, row->ends_prologue);

	if (!end && first)
		end = vec_find(row, &rows,
			       row->address > first->address &&
				       (row->line != first->line || row->column != first->column));
	end = end ?: vec_find(row, &rows, row->address > function->entry);
	return end ? end->address : 0;
}
