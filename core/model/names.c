// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/names.h"

#include "base/map.h"

#define HASH_DIGITS 8

static const char *word_for_sign(char sign)
{
	static const char signs[] = "+-*/%^&|~!=<>,([";
	static const char *const words[] = { "plus", "minus", "star",  "slash", "mod", "xor",
					     "and",  "or",    "tilde", "not",	"eq",  "lt",
					     "gt",   "comma", "call",  "index" };
	const char *found = strchr(signs, sign);

	return found ? words[found - signs] : NULL;
}

/* Runs of other characters become one _, but the signs of a C++ operator become words. */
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
	/* A hash of the whole keeps two long names apart. */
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

const char *event_name_for(struct arena *arena, const struct planned_event *planned, size_t variant)
{
	TEXT(suffix, arena);

	if (!planned->given_name && planned->line)
		text_addf(&suffix, "_L%u", planned->line);
	if (planned->edge == SDTPROBE_EDGE_RETURN)
		text_add(&suffix, RETURN_SUFFIX);
	if (variant)
		text_addf(&suffix, "_%zu", variant);
	if (planned->given_name)
		return text_format(arena, "%s%s", planned->given_name, text_string(&suffix));
	return clean_name(arena, planned->subject, text_string(&suffix), LONGEST_EVENT_NAME);
}
