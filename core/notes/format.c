// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes and reads the text of a note. Each line has columns that are separated by tabs, and the
 * first says what kind of line it is. A line belongs to the latest one of the kind above it here:
 *
 *	sdtprobe-notes 1
 *	file			numbered from 0, in order
 *		function
 *	event
 *		field
 *			enumerator
 *		site		refers to a file by its number
 *			fetch	one for each field
 *		formula		and the other lines of formulas.c
 *	end CHECKSUM
 *
 * The checksum shows a note that was cut short or edited.
 */
#include "notes/format.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/map.h"
#include "notes/formulas.h"
#include "syntax/type_suffix.h"

#define HEADING "sdtprobe-notes\t1\n"
#define END_LINE "end\t%016" PRIx64 "\n"
#define END_LINE_LENGTH 21

static void put_file(struct text *text, const struct probed_file *file)
{
	text_add(text, "file");
	put_text(text, file->path);
	put_text(text, file->kernel_path);
	put_text(text, file->reach);
	put_text(text, file->build_id);
	put_number(text, file->device);
	put_number(text, file->inode);
	put_number(text, file->size);
	put_number(text, file->modified_ns);
	vec_each(function, &file->functions) {
		text_add(text, "\nfunction");
		put_number(text, function->address);
		put_number(text, function->size);
		put_text(text, function->name);
	}
	text_add_char(text, '\n');
}

static void put_field(struct text *text, const struct field *field)
{
	text_add(text, "\nfield");
	put_text(text, field->name);
	put_text(text, storage_name(text->arena, &field->storage));
	put_display(text, &field->display);
	put_number(text, field->display.length);
	vec_each(enumerator, &field->display.enumerators) {
		text_addf(text, "\nenumerator\t%" PRId64, enumerator->value);
		put_text(text, enumerator->name);
	}
}

static void put_event(struct text *text, const struct event *event, const struct map *file_numbers,
		      struct tables *tables)
{
	text_add(text, "event");
	put_text(text, event->group);
	put_text(text, event->name);
	put_text(text, event->is_kernel ? "kprobe" : "uprobe");
	put_text(text, event->is_return			     ? "return"
		       : event->edge == SDTPROBE_EDGE_RETURN ? "exit"
							     : "plain");
	put_number(text, event->maxactive);
	put_text(text, event->probe);
	put_number(text, event->id);
	vec_each(field, &event->fields)
		put_field(text, field);
	vec_each(site, &event->sites) {
		text_add(text, "\nsite");
		put_number(text, *(size_t *)map_get_number(file_numbers, (uintptr_t)site->file));
		put_text(text, site->point);
		put_number(text, site->address);
		put_number(text, site->offset.bytes);
		put_number(text, site->semaphore.bytes);
		put_text(text, site->symbol);
		vec_each(fetch, &site->fetches) {
			text_add(text, "\nfetch");
			put_text(text, *fetch);
		}
	}
	put_formulas(text, tables, event);
	text_add_char(text, '\n');
}

const char *note_write(struct arena *arena, const struct events *events)
{
	struct map file_numbers = {};
	struct tables tables = {};
	TEXT(text, arena);

	text_add(&text, HEADING);
	vec_each(event, events) {
		if (!(*event)->sites.count)
			continue;
		vec_each(site, &(*event)->sites) {
			void **number =
				map_place_number(arena, &file_numbers, (uintptr_t)site->file);

			if (*number)
				continue;
			*number = arena_make(arena, size_t, file_numbers.count - 1);
			put_file(&text, site->file);
		}
		put_event(&text, *event, &file_numbers, &tables);
	}
	text_addf(&text, END_LINE, stable_hash(text_string(&text)));
	return text_string(&text);
}

struct note_reader {
	struct arena *arena;
	struct columns line;
	struct formula_reader formulas;
	struct VEC(struct probed_file *) files;
	struct events events;
};

static void read_file_line(struct note_reader *reader)
{
	struct probed_file *file = arena_alloc(reader->arena, 1, sizeof(*file));

	file->path = take_optional(&reader->line);
	file->kernel_path = take_optional(&reader->line);
	file->reach = take_optional(&reader->line);
	file->build_id = take_optional(&reader->line);
	file->device = take_number(&reader->line);
	file->inode = take_number(&reader->line);
	file->size = take_number(&reader->line);
	file->modified_ns = take_number(&reader->line);
	vec_push(reader->arena, &reader->files, file);
}

static void read_function(struct note_reader *reader)
{
	struct named_range function;

	function.address = take_number(&reader->line);
	function.size = take_number(&reader->line);
	function.name = take_text(&reader->line);
	vec_push(reader->arena, &(*vec_last(&reader->files))->functions, function);
}

static void read_event(struct note_reader *reader)
{
	struct event *event = arena_alloc(reader->arena, 1, sizeof(*event));
	const char *edge;

	event->group = take_text(&reader->line);
	event->name = take_text(&reader->line);
	event->is_kernel = equal(take_text(&reader->line), "kprobe");
	edge = take_text(&reader->line);
	event->is_return = equal(edge, "return");
	event->edge = equal(edge, "plain") ? SDTPROBE_EDGE_ENTRY : SDTPROBE_EDGE_RETURN;
	event->maxactive = take_number(&reader->line);
	event->probe = take_text(&reader->line);
	event->id = take_number(&reader->line);
	vec_push(reader->arena, &reader->events, event);
}

static void read_field(struct note_reader *reader, struct event *event)
{
	struct field field = { .name = take_text(&reader->line) };
	struct type_suffix suffix = {};

	reader->line.is_damaged |= failed(parse_type_suffix(take_text(&reader->line), &suffix));
	field.storage = suffix.storage;
	field.display = take_display(&reader->line);
	/* This column is optional. */
	if (reader->line.rest)
		field.display.length = take_number(&reader->line);
	vec_push(reader->arena, &event->fields, field);
}

static void read_enumerator(struct note_reader *reader, struct field *field)
{
	struct enumerator enumerator = { .value = (int64_t)take_number(&reader->line) };

	enumerator.name = take_text(&reader->line);
	vec_push(reader->arena, &field->display.enumerators, enumerator);
}

static void read_site(struct note_reader *reader, struct event *event)
{
	uint64_t file = take_number(&reader->line);
	struct event_site site = { .file = file < reader->files.count ? reader->files.at[file]
								      : NULL };

	site.point = take_text(&reader->line);
	site.address = take_number(&reader->line);
	site.offset.bytes = take_number(&reader->line);
	site.semaphore.bytes = take_number(&reader->line);
	site.symbol = take_optional(&reader->line);
	reader->line.is_damaged |=
		!site.file ||
		(event->is_kernel ? !site.symbol : !site.file->kernel_path || !site.file->path);
	vec_push(reader->arena, &event->sites, site);
}

/* Later releases may add lines and columns; they are passed over. */
static void read_line(struct note_reader *reader, const char *kind)
{
	struct event *event = reader->events.count ? *vec_last(&reader->events) : NULL;

	if (equal(kind, "function") && reader->files.count)
		read_function(reader);
	else if (equal(kind, "file"))
		read_file_line(reader);
	else if (equal(kind, "event"))
		read_event(reader);
	else if (event && equal(kind, "field"))
		read_field(reader, event);
	else if (event && event->fields.count && equal(kind, "enumerator"))
		read_enumerator(reader, vec_last(&event->fields));
	else if (event && equal(kind, "site"))
		read_site(reader, event);
	else if (event && event->sites.count && equal(kind, "fetch"))
		vec_push(reader->arena, &vec_last(&event->sites)->fetches,
			 take_text(&reader->line));
	else if (event)
		read_formula_line(&reader->formulas, kind, &reader->line, event);
}

/* Removes the last line of @text, and says whether it held the checksum of the rest. */
static bool cut_off_checksum(struct arena *arena, char *text)
{
	size_t length = strlen(text);
	const char *end;

	if (length < strlen(HEADING) + END_LINE_LENGTH)
		return false;
	end = text_copy(arena, text + length - END_LINE_LENGTH);
	text[length - END_LINE_LENGTH] = '\0';
	return equal(end, text_format(arena, END_LINE, stable_hash(text)));
}

bool note_read(struct arena *arena, char *text, struct events *events)
{
	struct note_reader reader = { .arena = arena, .formulas.arena = arena };

	if (!after_prefix(text, HEADING) || !cut_off_checksum(arena, text))
		return false;
	while (!reader.line.is_damaged && (reader.line.rest = next_line(&text)))
		read_line(&reader, take_text(&reader.line));
	if (reader.line.is_damaged ||
	    vec_find(event, &reader.events,
		     !(*event)->sites.count || !has_sound_formulas(*event) ||
			     vec_find(site, &(*event)->sites,
				      site->fetches.count != (*event)->fields.count)))
		return false;
	vec_each(event, &reader.events)
		vec_push(arena, events, *event);
	return true;
}
