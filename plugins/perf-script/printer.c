// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A recording holds an event's name, id and layout, but not its definition, and a name may have
 * been used for different probes over time. So a note is taken to fit a record if all three
 * agree. For a uprobe the hit must also be at a noted site's offset within its page, which is
 * the part of an address that loading does not change. Where several fit, only what they all
 * agree on is believed.
 */
#include "printer.h"

#include "base/escape.h"
#include "engine/tracefs/record_format.h"
#include "model/assemble.h"
#include "report/value.h"

/* Each takes its own share of work, and a folder may hold any number of notes that fit. */
#define MOST_NOTES_COMPARED 32

/* A noted event, and the site of it, that the record may have come from. */
struct candidate {
	const struct event *event;
	const struct event_site *site; /* NULL for a kprobe */
};

struct recorded_hit {
	struct arena *arena;
	struct tep_event *format;
	struct bytes record;
	bool big_endian;
	uint64_t address, return_address; /* at run time; the second is 0 except at a return */
	struct VEC(struct candidate) candidates;
	struct raw_value *values; /* one for each field */
};

static uint64_t number_named(const struct recorded_hit *hit, const char *name)
{
	return raw_number_of(tep_find_field(hit->format, name), hit->record, hit->big_endian);
}

static void find_candidates(struct recorded_hit *hit, const struct events *noted)
{
	vec_each(event, noted) {
		if (!event_fits_format(*event, hit->format))
			continue;
		if ((*event)->is_kernel)
			vec_push(hit->arena, &hit->candidates, (struct candidate){ *event, NULL });
		else
			vec_each(site, &(*event)->sites)
				if (may_be_site(site, hit->address))
					vec_push(hit->arena, &hit->candidates,
						 (struct candidate){ *event, site });
	}
}

/*
 * The name of @address if @candidate is the right one, or NULL. A kernel address is looked up in
 * the recording's own symbols, and any other among the functions in the note.
 */
static const char *name_for_candidate(const struct recorded_hit *hit,
				      const struct candidate *candidate, uint64_t address,
				      uint64_t within)
{
	const struct named_range *function;
	TEXT(name, hit->arena);

	if (!candidate->site) {
		const char *symbol = tep_find_function(hit->format->tep, within);

		if (!symbol)
			return NULL;
		text_add_place(&name, symbol,
			       address - tep_find_function_address(hit->format->tep, within));
		return text_string(&name);
	}
	/* The hit's own address shows where the file was loaded. */
	address -= hit->address - candidate->site->address;
	within -= hit->address - candidate->site->address;
	function = noted_function_at(candidate->site->file, within);
	if (!function)
		return NULL;
	text_add_place(&name, function->name, address - function->address);
	return text_string(&name);
}

/* The name_address of struct value_style. It gives a name only if all candidates agree on it. */
static bool name_address(uint64_t address, uint64_t within, struct text *out, void *data)
{
	const struct recorded_hit *hit = data;
	const char *name = name_for_candidate(hit, &hit->candidates.at[0], address, within);

	if (!name ||
	    vec_find(other, &hit->candidates,
		     other > hit->candidates.at &&
			     !equal(name_for_candidate(hit, other, address, within), name)))
		return false;
	text_add(out, name);
	return true;
}

static const char *format_values(struct recorded_hit *hit, const struct fields *fields,
				 const struct formula *formula)
{
	struct recorded recorded = { .fields = fields,
				     .values = hit->values,
				     .site_address = hit->address,
				     .is_kernel = !hit->candidates.at[0].site };
	struct data data = assemble_values(hit->arena, &recorded, formula);
	TEXT(text, hit->arena);

	vec_each(datum, &data) {
		text_add_printable(&text, datum->name);
		text_add_char(&text, '=');
		format_value(&text, datum, &(struct value_style){ false, name_address, hit });
		text_add_char(&text, ' ');
	}
	return text_string(&text);
}

/* The values by the notes' formulas. NULL if a note has none, or if they do not all agree. */
static const char *show_values(struct recorded_hit *hit)
{
	const struct event *last = NULL;
	const char *shown = NULL;
	size_t compared = 0;

	vec_each(candidate, &hit->candidates) {
		const struct formula *formula = formula_for(candidate->event, hit->values);
		const char *text;

		if (candidate->event == last)
			continue;
		last = candidate->event;
		if (!formula || compared++ == MOST_NOTES_COMPARED)
			return NULL;
		text = format_values(hit, &last->fields, formula);
		if (shown && !equal(text, shown))
			return NULL;
		shown = text;
	}
	return shown;
}

/* Each field as the notes say. Where they disagree, it goes by the kernel's type alone. */
static const char *show_fields(struct recorded_hit *hit)
{
	struct fields fields = {};

	vec_each(noted, &hit->candidates.at[0].event->fields) {
		struct field field = *noted;

		if (vec_find(other, &hit->candidates,
			     !is_same_display(&other->event->fields.at[fields.count].display,
					      &field.display)))
			field.display = (struct display){
				.kind = field.display.kind == SHOW_STRING    ? SHOW_STRING
					: field.storage.kind == STORE_SIGNED ? SHOW_SIGNED
					: field.storage.kind == STORE_HEX    ? SHOW_HEX
									     : SHOW_UNSIGNED
			};
		vec_push(hit->arena, &fields, field);
	}
	return format_values(hit, &fields, NULL);
}

static void add_address(struct text *out, struct recorded_hit *hit, uint64_t address)
{
	TEXT(name, hit->arena);

	if (name_address(address, address, &name, hit))
		text_add_printable(out, text_string(&name));
	else
		text_addf(out, "0x%jx", (uintmax_t)address);
}

/*
 * Adds the place of the hit, as "function+0xc" or as a marker. A noted point is "function",
 * "function+12", "function%return" or a marker. If the candidates disagree, the address is used.
 */
static void add_site(struct text *out, struct recorded_hit *hit)
{
	const struct event_site *site = hit->candidates.at[0].site;
	const char *plus;
	uint64_t offset = 0;
	char *point;

	if (!site || vec_find(other, &hit->candidates,
			      !other->site || !equal(other->site->point, site->point)))
		return add_address(out, hit, hit->address);
	point = text_slice(hit->arena, site->point,
			   strlen(site->point) -
				   (ends_with(site->point, "%return") ? strlen("%return") : 0));
	plus = strrchr(point, '+');
	if (plus && parse_number(plus + 1, &offset))
		point[plus - point] = '\0';
	text_add_printable(out, point);
	if (*point != '%')
		text_addf(out, "+0x%jx", (uintmax_t)offset);
}

bool print_record(struct text *out, const struct events *noted, struct tep_event *format,
		  const struct tep_record *record)
{
	struct recorded_hit hit = { .arena = out->arena,
				    .format = format,
				    .record = { record->data, record->size },
				    .big_endian = tep_is_file_bigendian(format->tep) };
	size_t index = 0;

	hit.address = number_named(&hit, "__probe_ip") ?: number_named(&hit, "__probe_func");
	hit.return_address = number_named(&hit, "__probe_ret_ip");
	find_candidates(&hit, noted);
	if (!hit.candidates.count)
		return false;
	hit.values = arena_alloc(hit.arena, hit.candidates.at[0].event->fields.count,
				 sizeof(*hit.values));
	for (const struct tep_format_field *field = first_argument(format); field;
	     field = field->next)
		hit.values[index++] = raw_value_of(field, hit.record, hit.big_endian);
	text_add(out, show_values(&hit) ?: show_fields(&hit));
	text_add_char(out, '[');
	add_site(out, &hit);
	if (hit.return_address) {
		text_add(out, " <- ");
		add_address(out, &hit, hit.return_address);
	}
	text_add_char(out, ']');
	return true;
}
