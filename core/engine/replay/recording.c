// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/replay/recording.h"

#include "engine/tracefs/record_format.h"
#include "model/names.h"
#include "notes/store.h"

#define MOST_LISTED_EVENTS 12

static bool means_the_same(const struct event *a, const struct event *b)
{
	return equal(a->probe, b->probe) && a->formulas.count == b->formulas.count &&
	       !vec_find(each, &a->formulas,
			 !formula_equal(each, &b->formulas.at[each - a->formulas.at])) &&
	       !vec_find(each, &a->fields,
			 !is_same_display(&each->display,
					  &b->fields.at[each - a->fields.at].display));
}

/* Each value has one index in all of an event's formulas, unless its note is damaged. */
static bool has_alike_formulas(const struct event *event)
{
	return !vec_find(each, &event->formulas,
			 each->values.count != event->formulas.at[0].values.count);
}

/*
 * A name may have been used for several probes with the same id and fields. If those disagree, the
 * kernel's own types are all that can be believed. Otherwise the sites of any may have been hit.
 */
static const struct event *fitting_note(const struct context *context, const struct notes *notes,
					struct tep_event *format)
{
	struct arena *arena = context->arena;
	const struct events *named = notes_named(arena, notes, format->system, format->name);
	struct event *merged = NULL;

	vec_each(each, named) {
		if (!event_fits_format(*each, format) || !has_alike_formulas(*each))
			continue;
		if (merged && !means_the_same(merged, *each)) {
			say(context, SDTPROBE_WARNING,
			    "several notes fit %s:%s and disagree, so its fields are shown raw; "
			    "put the right one beside the recording",
			    format->system, format->name);
			return NULL;
		}
		if (!merged) {
			merged = arena_copy(arena, *each, sizeof(**each));
			merged->sites = (typeof(merged->sites)){};
		}
		vec_each(site, &(*each)->sites)
			vec_push(arena, &merged->sites, *site);
	}
	return merged;
}

static void add_event(struct recording *recording, struct tep_event *format,
		      const struct event *noted)
{
	struct arena *arena = recording->context->arena;
	const struct record_layout *layout = decoder_add_existing(
		&recording->decoder, format->system, format->name, format, noted);

	vec_push(arena, &recording->events,
		 arena_make(arena, struct recorded_event, .format = format, .noted = noted,
			    .layout = layout,
			    .fields = fields_to_ask(arena, layout, format, noted)));
}

struct recording *recording_open(const struct context *context,
				 const struct sdtprobe_recording_opts *opts)
{
	struct arena *arena = context->arena;
	struct recording *recording = arena_make(
		arena, struct recording, .context = context, .opts = *opts,
		.decoder = { .arena = arena, .big_endian = tep_is_file_bigendian(opts->formats) });
	struct notes beside = {}, system = {};
	struct stat status;

	if (opts->path && !stat(opts->path, &status))
		notes_load_beside(arena, opts->path, status.st_uid, &beside);
	notes_load(arena, notes_folder(), &system);
	for (int i = 0; i < tep_get_events_count(opts->formats); i++) {
		struct tep_event *format = tep_get_event(opts->formats, i);

		/*
		 * Every recording has the formats of ftrace's own records, whether it used them or
		 * not.
		 */
		if (format->system && format->name && !equal(format->system, "ftrace"))
			add_event(recording, format,
				  fitting_note(context, &beside, format)
					  ?: fitting_note(context, &system, format));
	}
	return recording;
}

/* A live probe has a line's number or a second colon after its first. */
err_t parse_recorded_probe(struct arena *arena, const char *text, struct probe_spec *spec)
{
	static const char in_name[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-*?";
	const char *group = text + strspn(text, " \t"), *colon = group + strspn(group, in_name);

	if (colon == group || *colon != ':' || !colon[1] || colon[1] == ':' || is_digit(colon[1]))
		return parse_probe(arena, text, spec);
	TRY(parse_probe(arena, colon + 1, spec));
	spec->point.provider = text_slice(arena, group, colon - group);
	spec->point.text = text_format(arena, "%s:%s", spec->point.provider, spec->point.text);
	spec->text = text_copy(arena, group);
	return NULL;
}

static bool is_same_place(const struct point *a, const struct point *b)
{
	return a->kind == b->kind && equal(a->name, b->name) && equal(a->qualifier, b->qualifier) &&
	       equal(a->pattern, b->pattern) && a->number == b->number && a->line == b->line;
}

static bool is_in_group(struct arena *arena, const struct recorded_event *event,
			const struct point *point)
{
	const char *group = event->format->system;

	return !point->provider || glob_matches(point->provider, group) ||
	       glob_matches(text_format(arena, "sdt_%s", point->provider), group);
}

/* By the name that the event has, or would have got, or by the place that it was added at. */
static bool is_named(struct arena *arena, const struct recorded_event *event,
		     const struct point *point, bool is_return)
{
	const char *suffix = is_return ? RETURN_SUFFIX : "", *name = event->format->name;
	const struct probe_spec *probe = event->fields.probe;

	if (!is_in_group(arena, event, point))
		return false;
	if (probe && is_same_place(&probe->point, point) && probe->point.is_return == is_return)
		return true;
	if (point->line)
		suffix = text_format(arena, "_L%u", point->line);
	return !point->has_offset && !point->pattern &&
	       (glob_matches(text_format(arena, "%s%s", point->name, suffix), name) ||
		equal(clean_name(arena, point->name, suffix, LONGEST_EVENT_NAME), name));
}

err_t recording_find(const struct recording *recording, const struct point *point, bool of_calls,
		     struct recorded_events *found)
{
	struct arena *arena = recording->context->arena;
	struct strings names = {};
	SCRATCH(scratch, arena);

	*found = (struct recorded_events){};
	vec_each(each, &recording->events) {
		if (is_named(scratch, *each, point, point->is_return && !of_calls))
			vec_push(arena, found, *each);
		vec_push(scratch, &names, (*each)->layout->type.name);
	}
	if (found->count)
		return NULL;
	strings_sort_unique(&names);
	return with_hint(
		fail(SDTPROBE_ENOTFOUND, "the recording has no event for '%s'", point->text),
		"it has %s",
		names.count ? strings_join(scratch, &names, ", ", MOST_LISTED_EVENTS) : "none");
}

/* Whether @name is @start with @suffix at its end, or before a number there: f_1, f__return_1. */
static bool has_suffix_added(const char *name, const char *start, const char *suffix)
{
	const char *at = strstr(name, suffix);

	return at && !strncmp(name, start, at - name) && strlen(start) >= (size_t)(at - name) &&
	       equal(at + strlen(suffix), start + (at - name));
}

static bool is_return_by_name(const char *name, const char *start)
{
	const char *call = after_prefix(start, "sys_enter");

	return has_suffix_added(name, start, RETURN_SUFFIX) ||
	       (call && equal(after_prefix(name, "sys_exit"), call));
}

static bool is_return_by_note(const struct recorded_event *end, const struct recorded_event *start)
{
	const struct probe_spec *a = start->fields.probe, *b = end->fields.probe;

	return a && b && !is_glob(a->point.name ?: "") && b->point.is_return &&
	       is_same_place(&a->point, &b->point);
}

struct recorded_event *recording_return_of(const struct recording *recording,
					   const struct recorded_event *start)
{
	struct recorded_event **found;

	if (is_return_format(start->format))
		return NULL;
	found = vec_find(each, &recording->events,
			 equal((*each)->format->system, start->format->system) &&
				 is_return_by_name((*each)->format->name, start->format->name))
			?: vec_find(each, &recording->events,
				    equal((*each)->format->system, start->format->system) &&
					    is_return_by_note(*each, start));
	return found ? *found : NULL;
}
