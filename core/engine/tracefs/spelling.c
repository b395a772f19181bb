// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/spelling.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"

#define LONGEST_LINE 4094
#define LARGEST_PAYLOAD 3072
#define LONGEST_PLAIN_PATH 1024
#define HASH_DIGITS 8

const char *spell_storage(struct arena *arena, const struct storage *storage)
{
	static const char *const numbers[][4] = {
		[STORE_UNSIGNED] = { "u8", "u16", "u32", "u64" },
		[STORE_SIGNED] = { "s8", "s16", "s32", "s64" },
		[STORE_HEX] = { "x8", "x16", "x32", "x64" },
	};
	const char *element = storage->name;

	if (is_string_storage(storage))
		element = storage->kind == STORE_STRING ? "string" : "ustring";
	else if (storage->kind == STORE_BITFIELD)
		element = text_format(arena, "b%u@%u/%u", storage->bit_width, storage->bit_offset,
				      8 * storage->size);
	else if (storage->kind != STORE_KERNEL_NAMED)
		element = numbers[storage->kind ?: STORE_HEX][__builtin_ctz(storage->size | 8)];
	return storage->count ? text_format(arena, "%s[%u]", element, storage->count) : element;
}

const char *spell_constant(struct arena *arena, uint64_t number)
{
	return text_format(arena, "\\%" PRId64, (int64_t)number);
}

static err_t spell_into(struct text *text, const struct fetch *fetch);

static err_t spell_memory(struct text *text, const struct fetch *fetch)
{
	const struct fetch *base = fetch->base;

	if (base->kind == FETCH_CONSTANT) {
		text_addf(text, "@0x%" PRIx64, (uint64_t)wrapping_add(base->number, fetch->number));
	} else if (base->kind == FETCH_SYMBOL) {
		text_addf(text, fetch->number ? "@%s%+" PRId64 : "@%s", base->name, fetch->number);
	} else if (base->kind == FETCH_FILE_OFFSET) {
		text_addf(text, fetch->number < 0 ? "@+%" PRId64 : "@+0x%" PRIx64, fetch->number);
	} else {
		/* The kernel keeps this offset in an int. */
		if (fetch->number != (int32_t)fetch->number)
			return fail(SDTPROBE_EREFUSED, "its offset does not fit in 32 bits");
		/* Not -uN: the kernel drops that sign. */
		text_addf(text, fetch->is_user ? "+u%" PRId64 "(" : "%+" PRId64 "(", fetch->number);
		TRY(spell_into(text, base));
		text_add_char(text, ')');
	}
	return NULL;
}

static err_t spell_into(struct text *text, const struct fetch *fetch)
{
	switch (fetch->kind) {
	case FETCH_REGISTER:
	case FETCH_PLACE:
		text_add_char(text, '%');
		text_add(text, fetch->name);
		return NULL;
	case FETCH_CONSTANT:
		text_add(text, spell_constant(text->arena, fetch->number));
		return NULL;
	case FETCH_RETVAL:
		text_add(text, "$retval");
		return NULL;
	case FETCH_VERBATIM:
		text_add(text, fetch->name);
		return NULL;
	case FETCH_MEMORY:
		return spell_memory(text, fetch);
	default:
		return fail(SDTPROBE_EREFUSED,
			    "it is an address, which probes can follow but not record");
	}
}

static bool holds_text(const struct fetch *fetch)
{
	return fetch->kind == FETCH_VERBATIM &&
	       (equal(fetch->name, "$comm") || *fetch->name == '\\');
}

unsigned int fetch_nesting(const struct fetch *fetch)
{
	unsigned int count = 0;

	for (; fetch->kind == FETCH_MEMORY; fetch = fetch->base)
		count++;
	/* The innermost read of a fixed place is written with an @, and not with parentheses. */
	return count - (count && (fetch->kind == FETCH_CONSTANT || fetch->kind == FETCH_SYMBOL ||
				  fetch->kind == FETCH_FILE_OFFSET));
}

err_t spell_fetch(struct arena *arena, struct fetch_limits limits, const struct fetch *fetch,
		  const struct storage *storage, const char **spelled)
{
	bool is_string = is_string_storage(storage);
	TEXT(text, arena);

	if (fetch_nesting(fetch) > limits.nesting)
		return fail(SDTPROBE_EREFUSED,
			    "it takes more than %u dereferences, the kernel's limit",
			    limits.nesting);
	TRY(spell_into(&text, fetch));
	*spelled = text_string(&text);
	if (holds_text(fetch) && (storage->kind != STORE_STRING || storage->count))
		return fail(SDTPROBE_EREFUSED, "%s can only be a string", *spelled);
	if ((is_string || storage->count) && fetch->kind != FETCH_MEMORY && !holds_text(fetch))
		return with_hint(fail(SDTPROBE_EREFUSED, "%s must be read from memory",
				      is_string ? "a string" : "an array"),
				 "write +0(%s):%s", *spelled, spell_storage(arena, storage));
	if (storage->count && fetch->is_user)
		return fail(SDTPROBE_EREFUSED, "the kernel cannot read an array from user memory");
	if (text.count + 1 + strlen(spell_storage(arena, storage)) > limits.length)
		return fail(SDTPROBE_EREFUSED,
			    "%s:%s is longer than %u characters, the kernel's limit", *spelled,
			    spell_storage(arena, storage), limits.length);
	return NULL;
}

bool fetch_is_widenable(const char *text)
{
	return *text == '%' || equal(text, "$retval") || (*text == '\\' && text[1] != '"');
}

static void add_arguments(struct text *text, const struct event *event, const struct site *site)
{
	for (size_t i = 0; i < event->fields.count; i++) {
		const struct field *field = &event->fields.at[i];

		text_separate(text, " ");
		text_addf(text, "%s=%s:%s", field->name, site->fetches.at[i],
			  spell_storage(text->arena, &field->storage));
	}
}

const char *spell_arguments(struct arena *arena, const struct event *event, const struct site *site)
{
	TEXT(text, arena);

	add_arguments(&text, event, site);
	return text_string(&text);
}

const char *spell_definition(struct arena *arena, const struct event *event,
			     const struct site *site)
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

bool is_plain_path(const char *path)
{

	return *path == '/' && is_one_word(path) && strlen(path) <= LONGEST_PLAIN_PATH;
}

static bool is_name(const char *name, size_t limit)
{
	return is_identifier(name) && strlen(name) <= limit;
}

static err_t check_site(struct arena *arena, const struct event *event, const struct site *site)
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

static const char *word_for_sign(char sign)
{
	static const char signs[] = "+-*/%^&|~!=<>,([";
	static const char *const words[] = { "plus", "minus", "star",  "slash", "mod", "xor",
					     "and",  "or",    "tilde", "not",	"eq",  "lt",
					     "gt",   "comma", "call",  "index" };
	const char *found = strchr(signs, sign);

	return found ? words[found - signs] : NULL;
}

static void add_cleaned(struct text *text, const char *name)
{
	const char *signs = strstr(name, "operator");
	bool owes_gap = false;

	for (const char *c = name; *c; c++) {
		const char *word = (signs && c > signs) || *c == '~' ? word_for_sign(*c) : NULL;

		if (!is_word_char(*c) && !word) {
			owes_gap = true;
			continue;
		}
		if ((owes_gap || word) && text->count)
			text_add_char(text, '_');
		if (!text->count && is_digit(*c))
			text_add_char(text, '_');
		text_add_bytes(text, word ?: c, word ? strlen(word) : 1);
		owes_gap = word;
	}
}

const char *clean_name(struct arena *arena, const char *name, const char *suffix, size_t limit)
{
	TEXT(text, arena);

	add_cleaned(&text, name);
	if (!text.count || text.count + strlen(suffix) > limit) {
		text.count = MINIMUM(text.count, limit - strlen(suffix) - HASH_DIGITS - 1);
		text_addf(&text, "_%08x", (uint32_t)(stable_hash(name) >> 32 ^ stable_hash(name)));
	}
	text_add(&text, suffix);
	return text_string(&text);
}

bool is_reserved_field(const char *name)
{
	static const char *const reserved[] = {
		"common_type",	  "common_flags", "common_preempt_count",
		"common_pid",	  "common_tgid",  "__probe_ip",
		"__probe_ret_ip", "__probe_func", NULL
	};

	return is_one_of(name, reserved);
}
