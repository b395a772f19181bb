// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/spelling.h"

#include <inttypes.h>

#include "model/names.h"

#define LONGEST_LINE 4094
#define MOST_FIELDS 128
#define LARGEST_PAYLOAD 3072
#define LONGEST_PLAIN_PATH 1024

static void add_arguments(struct text *text, const struct event *event,
			  const struct event_site *site)
{
	for (size_t i = 0; i < event->fields.count; i++) {
		const struct field *field = &event->fields.at[i];

		text_separate(text, " ");
		text_addf(text, "%s=%s", field->name, site->fetches.at[i]);
		if (!strchr(site->fetches.at[i], ':'))
			text_addf(text, ":%s", storage_name(text->arena, &field->storage));
	}
}

const char *spell_arguments(struct arena *arena, const struct event *event,
			    const struct event_site *site)
{
	TEXT(text, arena);

	add_arguments(&text, event, site);
	return text_string(&text);
}

const char *spell_definition(struct arena *arena, const struct event *event,
			     const struct event_site *site)
{
	TEXT(text, arena);

	text_add_char(&text, event->is_return ? 'r' : 'p');
	if (event->maxactive)
		text_add_decimal(&text, event->maxactive);
	if (event->is_kernel)
		text_addf(&text, ":%s/%s %s", event->group, event->name, site->symbol);
	else
		text_addf(&text, ":%s/%s %s:0x%" PRIx64, event->group, event->name,
			  site->file->kernel_path, site->offset.bytes);
	if (site->semaphore.bytes)
		text_addf(&text, "(0x%" PRIx64 ")", site->semaphore.bytes);
	add_arguments(&text, event, site);
	return text_string(&text);
}

/* The kernel splits at blanks, among which it counts 0xa0, and takes # for a comment. */
static bool is_one_word(const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		if (*c <= ' ' || *c == '#' || *c == 0x7f || *c == 0xa0)
			return false;
	return *text;
}

void choose_kernel_path(struct probed_file *file)
{
	const char *path = file->kernel_path;

	if (path && (*path != '/' || !is_one_word(path) || strlen(path) > LONGEST_PLAIN_PATH))
		file->kernel_path = file->descriptor_path;
}

static bool is_name(const char *name, size_t limit)
{
	return is_identifier(name) && strlen(name) <= limit;
}

static err_t check_site(struct arena *arena, const struct event *event,
			const struct event_site *site)
{
	const char *place = event->is_kernel ? site->symbol : site->file->kernel_path;
	size_t length = 0;

	if (!place || !is_one_word(place) || (event->is_kernel && strpbrk(place, "/%")) ||
	    site->fetches.count != event->fields.count ||
	    vec_find(fetch, &site->fetches, !is_one_word(*fetch)))
		return fail(SDTPROBE_EREFUSED, "'%s' holds text that the kernel cannot be given",
			    site->point);
	if (event->fields.count)
		length = strlen(spell_definition(arena, event, site));
	if (length > LONGEST_LINE)
		return fail(SDTPROBE_EREFUSED,
			    "the definition of %s has %zu characters, and the kernel's limit is %d",
			    event->name, length, LONGEST_LINE);
	return NULL;
}

err_t check_event(struct arena *arena, const struct event *event)
{
	size_t payload = 0;

	if (strlen(event->group) > LONGEST_EVENT_NAME || !is_one_word(event->group) ||
	    strpbrk(event->group, "/.:") || !is_name(event->name, LONGEST_EVENT_NAME))
		return fail(SDTPROBE_EREFUSED,
			    "%s:%s is not a valid name: each half has at most %d characters",
			    event->group, event->name, LONGEST_EVENT_NAME);
	if (event->fields.count > MOST_FIELDS)
		return fail(SDTPROBE_EREFUSED, "%s has %zu arguments, and the kernel's limit is %d",
			    event->name, event->fields.count, MOST_FIELDS);
	vec_each(field, &event->fields) {
		if (!is_name(field->name, LONGEST_FIELD_NAME) || is_reserved_field(field->name))
			return fail(
				SDTPROBE_EREFUSED,
				"the argument name '%s' is reserved, or longer than %d characters",
				field->name, LONGEST_FIELD_NAME);
		payload += (size_t)(field->storage.size ?: 4) * MAXIMUM(field->storage.count, 1);
	}
	if (payload > LARGEST_PAYLOAD)
		return fail(SDTPROBE_EREFUSED,
			    "the arguments of %s take %zu bytes, and the kernel's limit is %d",
			    event->name, payload, LARGEST_PAYLOAD);
	vec_each(site, &event->sites)
		TRY(check_site(arena, event, site));
	return NULL;
}
