// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/hit_lines.h"

#include "base/clock.h"
#include "cli/app.h"

static void add_seconds(struct text *text, uint64_t ns)
{
	text_add_decimal(text, ns / NS_PER_S);
	/* Adding 1000000 pads the microseconds to six digits. The point then overwrites the 1. */
	text_add_decimal(text, 1000000 + ns % NS_PER_S / 1000);
	text->at[text->count - 7] = '.';
}

/* The key is there only if some value has that flaw. */
static void add_flawed_names(struct text *text, const struct sdtprobe_hit *hit, const char *key,
			     enum sdtprobe_flaw flaw)
{
	bool has_any = false;

	for (size_t i = 0; i < hit->value_count; i++) {
		if (!(hit->values[i]->flaws & flaw))
			continue;
		if (!has_any)
			json_open(text, key, '[');
		has_any = true;
		json_text(text, NULL, hit->values[i]->name);
	}
	if (has_any)
		text_add_char(text, ']');
}

void add_json_hit(struct text *text, const struct sdtprobe_hit *hit)
{
	text_add(text, "{\"time\":");
	add_seconds(text, hit->time_ns);
	json_text(text, "comm", hit->comm);
	json_number(text, "pid", hit->pid);
	json_number(text, "tid", hit->tid);
	json_text(text, "event", hit->event);
	json_open(text, "args", '{');
	for (size_t i = 0; i < hit->value_count; i++)
		json_raw(text, hit->values[i]->name, hit->values[i]->text);
	text_add_char(text, '}');
	add_flawed_names(text, hit, "cut", SDTPROBE_CUT);
	add_flawed_names(text, hit, "unreadable", SDTPROBE_UNREADABLE);
	add_flawed_names(text, hit, "unverified", SDTPROBE_UNVERIFIED);
	if (hit->is_undecided)
		json_bool(text, "undecided", true);
	text_add_char(text, '}');
}

void add_text_hit(struct text *text, const struct sdtprobe_hit *hit, uint64_t start_ns)
{
	text_add_printable(text, hit->comm);
	text_add_char(text, '-');
	text_add_decimal(text, hit->tid);
	text_add(text, "  ");
	add_seconds(text, hit->time_ns - MINIMUM(start_ns, hit->time_ns));
	text_add(text, "  ");
	text_add(text, strchr(hit->event, ':') + 1);
	text_add_char(text, ':');
	for (size_t i = 0; i < hit->value_count; i++) {
		text_add_char(text, ' ');
		text_add(text, hit->values[i]->name);
		text_add_char(text, '=');
		text_add(text, hit->values[i]->text);
	}
	if (hit->is_undecided)
		text_add(text, " (condition undecided)");
}
