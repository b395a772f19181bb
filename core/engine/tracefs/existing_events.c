// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/existing_events.h"

#include "engine/tracefs/asked_fields.h"
#include "engine/tracefs/compare.h"
#include "engine/tracefs/delete.h"
#include "engine/tracefs/long_strings.h"
#include "engine/tracefs/private_names.h"
#include "notes/store.h"
#include "syntax/event_list.h"

struct chooser {
	struct tracefs_source *source;
	const struct question *question;
	struct arena *arena;
	struct strings available; /* a group, then a name, and so on */
	struct listed_sites listed;
	struct notes notes;
	struct map chosen; /* the struct event_choice that took each event, by its index */
};

static err_t add_condition(const struct chooser *chooser, struct record_layout *layout,
			   const struct request *condition)
{
	struct values values = values_of_layout(chooser->arena, layout);
	err_t error = bind_event_condition(chooser->source->tracefs->context, condition, &values,
					   &layout->type.condition);

	return error ? with_context(error, "cannot test '%s' on %s", condition->text,
				    layout->type.name)
		     : NULL;
}

static bool asks_for_values(const struct probe_spec *asked)
{
	return asked->requests.count || asked->sum || asked->sample;
}

/* Has its hits show what was asked for, in place of all its fields. */
static err_t ask_fields(const struct chooser *chooser, struct record_layout *layout,
			struct tep_event *format, const struct event *noted,
			const struct probe_spec *asked)
{
	struct tracefs_source *source = chooser->source;
	struct resolver resolver =
		resolver_for(source->tracefs->context, NULL, NULL, chooser->question->opts);
	struct event_fields fields = fields_to_ask(chooser->arena, layout, format, noted);
	struct site site;
	err_t error;

	if (resolver.opts.purpose != SDTPROBE_FOR_TRACE &&
	    resolver.opts.purpose != SDTPROBE_FOR_COUNTS)
		return fail(SDTPROBE_EUSAGE,
			    "the values of %s, which exists already, can only be shown or counted",
			    layout->type.name);
	resolver_set_spec(&resolver, asked);
	error = bind_to_events(&resolver, &fields, NULL, &site, NULL);
	if (error)
		return with_context(error, "for %s", layout->type.name);
	*layout = layout_as_asked(chooser->arena, layout, format, noted, &site);
	source->decoder.shows_functions |= values_show_a_function(&site.values);
	return NULL;
}

static err_t enable_event(struct chooser *chooser, const char *group, const char *name,
			  const struct probe_spec *asked)
{
	struct listed_sites sites = sites_of_event(chooser->arena, &chooser->listed, group, name);
	const struct event *noted = note_on_listed(chooser->arena, &chooser->notes, &sites);
	struct tracefs_source *source = chooser->source;
	struct record_layout *layout;
	struct tep_event *format;

	TRY(recorder_format(source->recorder, group, name, &format));
	layout = decoder_add_existing(&source->decoder, group, name, format, noted);
	if (source->tracefs->abilities.panics_on_warning && sites.count &&
	    sites.at[0].kind == UPROBE)
		warn_of_long_strings(source->tracefs, layout->type.name, sites.at[0].arguments);
	if (asks_for_values(asked))
		TRY(ask_fields(chooser, layout, format, noted, asked));
	else if (asked->condition)
		TRY(add_condition(chooser, layout, asked->condition));
	return recorder_enable(source->recorder, group, name);
}

static err_t enable_matches(struct chooser *chooser, const struct event_choice *choice)
{
	const struct strings *available = &chooser->available;
	const struct filter *filter;
	bool matches = false;

	TRY(parse_filter(chooser->arena, choice->filter, &filter));
	for (size_t i = 0; i + 1 < available->count; i += 2) {
		const char *group = available->at[i], *name = available->at[i + 1];
		const struct event_choice *earlier;

		if (after_prefix(group, PRIVATE_PREFIX) ||
		    (!event_passes(chooser->arena, filter, group, name) &&
		     !equal(choice->filter, group)))
			continue;
		matches = true;
		earlier = map_get_number(&chooser->chosen, i);
		if (earlier && (earlier->asked.condition || choice->asked.condition))
			return with_hint(
				fail(SDTPROBE_EUSAGE,
				     "%s:%s is named twice, and can have only one condition", group,
				     name),
				"name it once, and join the conditions with ||");
		if (earlier && !equal(earlier->asked.requests_text, choice->asked.requests_text))
			return fail(SDTPROBE_EUSAGE, "%s:%s is named twice, with different values",
				    group, name);
		*map_place_number(chooser->arena, &chooser->chosen, i) = (void *)choice;
		if (!earlier)
			TRY(enable_event(chooser, group, name, &choice->asked));
	}
	return matches ? NULL : fail(SDTPROBE_ENOTFOUND, "no event matches '%s'", choice->filter);
}

err_t enable_existing_events(struct tracefs_source *source, const struct tracefs_job *job)
{
	const struct tracefs *tracefs = source->tracefs;
	struct arena *arena = tracefs->context->arena;
	char *available = try_read_file(arena, tracefs_path(arena, tracefs, "available_events"));
	struct chooser chooser = { .source = source,
				   .question = job->question,
				   .arena = arena,
				   .available = text_split(arena, available ?: "", ":\n") };
	struct event_choices choices;

	TRY(parse_event_list(arena, job->existing, &choices));
	TRY(tracefs_list(arena, tracefs, &chooser.listed));
	notes_load(arena, notes_folder(), &chooser.notes);
	vec_each(choice, &choices) {
		choice->asked.sum = job->question->sum;
		choice->asked.sample = job->question->sample;
		TRY(enable_matches(&chooser, choice));
	}
	return NULL;
}
