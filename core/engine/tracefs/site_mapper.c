// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/site_mapper.h"

#include "program/elf/names.h"
#include "resolve/place/source.h"

struct opened_file {
	struct target *target; /* NULL if it cannot be read */
	struct owner_cache owners;
};

/* Turns "a=%di:s32 b=%si:u64" into "a b". */
static const char *argument_names(struct arena *arena, const char *arguments)
{
	TEXT(names, arena);

	while (*arguments) {
		text_separate(&names, " ");
		text_add_bytes(&names, arguments, strcspn(arguments, "= "));
		arguments += strcspn(arguments, " ");
		arguments += strspn(arguments, " ");
	}
	return text_string(&names);
}

static struct opened_file *open_once(struct site_mapper *mapper, const char *path)
{
	struct arena *arena = mapper->context->arena;
	struct opened_file **file = (struct opened_file **)map_place(arena, &mapper->files, path);
	struct binary *binary;

	if (!*file) {
		*file = arena_alloc(arena, 1, sizeof(**file));
		/* A relative path, or one in /proc/self, meant something only to its writer. */
		if (*path == '/' && !after_prefix(path, "/proc/self/") &&
		    !failed(binary_open(mapper->context, OUR_ROOT, path, &binary)))
			(*file)->target = user_target_new(binary, NULL);
	}
	return *file;
}

/*
 * Sets site->source, and improves site->point to FUNCTION:LINE if a statement starts exactly at
 * @address. Rows of several functions can share an address, where one is inlined in another. The
 * one whose name is in the event's name is then preferred. At the entry of an out-of-line function,
 * a row counts only if its function is named so.
 */
static void describe_by_line(struct arena *arena, struct target *target, struct owner_cache *owners,
			     vaddr_t address, struct sdtprobe_site *site)
{
	const struct function_copy *function =
		target_debuginfo(target) ? debuginfo_function_at(target->debuginfo, address) : NULL;
	const struct function_copy *owner = function;
	struct source_place place;
	struct line_rows rows = {};
	unsigned int line = 0;

	if (!function)
		return;
	if (address != function->entry || !strstr(site->event, function->name))
		rows = statement_rows(function);
	vec_each(row, &rows) {
		const struct function_copy *candidate =
			row->address == address ? row_owner(target, row, owners) : NULL;

		if (!candidate || (line && strstr(site->event, owner->name)) ||
		    (address == function->entry && !strstr(site->event, candidate->name)))
			continue;
		owner = candidate;
		line = row->line;
	}
	place = declaration_of_copy(owner);
	site->source = place.path;
	if (place.path && (address == owner->entry || line >= place.line) &&
	    (address != function->entry || owner != function))
		site->point = address == owner->entry
				      ? owner->name
				      : text_format(arena, "%s:%u", owner->name, line - place.line);
}

static void describe_address(struct arena *arena, struct target *target, struct owner_cache *owners,
			     vaddr_t address, struct sdtprobe_site *site)
{
	site->point = target_describe(arena, target, address, true) ?: site->point;
	describe_by_line(arena, target, owners, address, site);
}

/* How the file has changed since it was probed, or NULL. The answer is remembered. */
static const char *staleness_of(struct site_mapper *mapper, const struct probed_file *file)
{
	void **known =
		map_place_number(mapper->context->arena, &mapper->staleness, (uintptr_t)file);

	if (!*known) {
		const char *why = file_staleness(file);
		const struct target *now = why ? open_once(mapper, file->reach)->target : NULL;

		/*
		 * It does no harm if the file was only touched, or overwritten by
		 * the same build.
		 */
		if (now && now->file.inode == file->inode && file->build_id &&
		    equal(now->file.build_id, file->build_id) && now->file.size == file->size)
			why = NULL;
		*known = (void *)(why ?: "");
	}
	return *(const char *)*known ? *known : NULL;
}

static void map_uprobe(struct site_mapper *mapper, const struct listed_site *listed,
		       struct sdtprobe_site *site)
{
	struct arena *arena = mapper->context->arena;
	const struct event_site *noted;
	struct opened_file *file;
	vaddr_t address;

	if (!mapper->has_notes)
		notes_load(arena, notes_folder(), &mapper->notes);
	mapper->has_notes = true;
	noted = notes_site(arena, &mapper->notes, listed->group, listed->name, listed->place,
			   listed->offset);
	site->file = noted ? noted->file->path : listed->place;
	site->stale = noted ? staleness_of(mapper, noted->file) : NULL;
	site->build_id = noted ? noted->file->build_id : NULL;
	/* Go by the note if the file is changed or out of reach, or if the site is a marker's. */
	if (noted && (site->stale || !noted->file->reach || *noted->point == '%')) {
		site->point =
			text_slice(arena, noted->point,
				   strlen(noted->point) -
					   (listed->is_return && ends_with(noted->point, "%return")
						    ? strlen("%return")
						    : 0));
		return;
	}
	file = open_once(mapper, noted ? noted->file->reach : listed->place);
	if (file->target &&
	    binary_address_of(file->target->program->binary, listed->offset, &address))
		describe_address(arena, file->target, &file->owners, address, site);
	if (!site->point)
		site->point = noted && !listed->is_return
				      ? noted->point
				      : text_format(arena, "0x%jx%%offset",
						    (uintmax_t)listed->offset.bytes);
}

static void map_kprobe(struct site_mapper *mapper, const struct listed_site *listed,
		       struct sdtprobe_site *site)
{
	struct arena *arena = mapper->context->arena;
	char *offset = text_copy(arena, listed->place), *name = strsep(&offset, "+"),
	     *colon = strchr(name, ':');
	struct kernel_target *owner;
	const struct symbol *symbol;
	uint64_t distance = 0;

	site->point = colon ? listed->place + (colon + 1 - name) : listed->place;
	if (colon) {
		site->file = strsep(&name, ":");
		if (!name)
			return;
	}
	if (offset)
		parse_number(offset, &distance);
	/* Without DWARF a plain name says it all, and kallsyms is slow to read. */
	if ((!distance && !kernel_has_vmlinux(mapper->kernel)) ||
	    failed(colon ? kernel_module(mapper->kernel, site->file, &owner)
			 : kernel_core(mapper->kernel, &owner)) ||
	    (!owner->target.program && mapper->kernel->kallsyms->is_hidden))
		return;
	symbol = symbols_find(target_symbols(&owner->target), name);
	if (symbol)
		describe_address(arena, &owner->target, &(struct owner_cache){},
				 symbol->address + distance, site);
}

struct sdtprobe_site map_listed_site(struct site_mapper *mapper, const struct listed_site *listed)
{
	struct arena *arena = mapper->context->arena;
	struct sdtprobe_site site = { .group = listed->group,
				      .event = listed->name,
				      .arguments = argument_names(arena, listed->arguments),
				      .definition = listed->line,
				      .state = SDTPROBE_LISTED,
				      .is_kernel = listed->kind != UPROBE,
				      .is_return = listed->is_return,
				      .kind = probe_kind_name(listed->kind) };

	if (listed->kind == UPROBE)
		map_uprobe(mapper, listed, &site);
	else if (listed->kind == TPROBE)
		site.point = text_format(arena, "tracepoint %s", listed->place);
	else
		map_kprobe(mapper, listed, &site);
	if (listed->is_return)
		site.point = text_format(arena, "%s%%return", site.point);
	return site;
}
