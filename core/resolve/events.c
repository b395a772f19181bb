// SPDX-License-Identifier: LGPL-2.1-or-later
/* Spots with arguments become events: as few as the kernel's rule of one layout for each allows. */
#include "engine/tracefs/spelling.h"
#include "resolve/spot.h"

#define FEW_SYMBOLS 20000

/* An argument that some copy lacks is left out of all, or one function would be many events. */
static void agree_on_fields(struct resolver *resolver, struct subject *subject)
{
	struct map lacking = {};

	vec_each(spot, &subject->spots)
		vec_each(name, &spot->left_out)
			set_add(resolver->arena, &lacking, *name);
	vec_each(spot, &subject->spots)
		vec_keep(argument, &spot->arguments, !map_get(&lacking, argument->name));
}

static bool constant_fits(int64_t value, const struct storage *storage)
{
	if (storage->kind == STORE_SIGNED)
		return sign_extend(value, 8 * storage->size) == value;
	return (storage->kind == STORE_UNSIGNED || storage->kind == STORE_HEX) && value >= 0 &&
	       (int64_t)low_bits(value, 8 * storage->size) == value;
}

/* A marker's 0 is an int at one site and a pointer at the next. It can be stored as either. */
static void adapt_constants(struct resolver *resolver, struct subject *subject)
{
	struct map models = {};

	vec_each(spot, &subject->spots)
		vec_each(argument, &spot->arguments)
			if (argument->fetch->kind != FETCH_CONSTANT && !argument->storage.count &&
			    !map_get(&models, argument->name))
				*map_place(resolver->arena, &models, argument->name) = argument;
	vec_each(spot, &subject->spots) {
		vec_each(argument, &spot->arguments) {
			const struct argument *model = map_get(&models, argument->name);

			if (model && argument->fetch->kind == FETCH_CONSTANT &&
			    constant_fits(argument->fetch->number, &model->storage)) {
				argument->storage = model->storage;
				argument->display = model->display;
			}
		}
	}
}

static bool is_same_field(const struct field *field, const struct argument *argument)
{
	return equal(field->name, argument->name) &&
	       is_same_storage(&field->storage, &argument->storage) &&
	       is_same_display(&field->display, &argument->display);
}

static bool has_layout(const struct event *event, const struct spot *spot)
{
	size_t same = 0;

	while (same < MINIMUM(event->fields.count, spot->arguments.count) &&
	       is_same_field(&event->fields.at[same], &spot->arguments.at[same]))
		same++;
	return same == event->fields.count && same == spot->arguments.count;
}

static const char *event_name(struct resolver *resolver, const struct subject *subject,
			      bool is_return, size_t variant)
{
	const struct probe_spec *spec = resolver->spec;
	TEXT(suffix, resolver->arena);

	if (!spec->event && spec->point.kind == POINT_FUNCTION && spec->point.line)
		text_addf(&suffix, "_L%u", spec->point.line);
	if (is_return)
		text_add(&suffix, "__return");
	if (variant && resolver->opts.purpose == SDTPROBE_FOR_EVENTS)
		text_addf(&suffix, "_%zu", variant);
	if (spec->event)
		return text_format(resolver->arena, "%s%s", spec->event, text_string(&suffix));
	return clean_name(resolver->arena, subject->name, text_string(&suffix), LONGEST_EVENT_NAME);
}

static struct event *new_event(struct resolver *resolver, const struct subject *subject,
			       const struct spot *spot, size_t variant)
{
	bool is_return = is_at_return(spot);
	struct event *event = arena_make(
		resolver->arena, struct event, .group = resolver->spec->group ?: subject->group,
		.name = event_name(resolver, subject, is_return, variant),
		.probe = resolver->spec->text,
		.asked_point = resolver->is_wildcard ? NULL : resolver->spec->point.text,
		.asked_arguments = resolver->spec->requests_text,
		.is_kernel = spot->target->is_kernel, .is_return = spot->kind == SPOT_RETURN,
		.maxactive = spot->kind == SPOT_RETURN ? resolver->spec->point.maxactive : 0,
		.edge = is_return ? SDTPROBE_EDGE_RETURN : SDTPROBE_EDGE_ENTRY,
		.frame_bias = spot->popped);

	vec_each(argument, &spot->arguments)
		vec_push(resolver->arena, &event->fields,
			 (struct field){ argument->name, argument->storage, argument->display });
	return event;
}

/* The kernel lets an event have an address twice only with different arguments. */
static bool has_twin(struct arena *arena, const struct event *event, const struct site *site)
{
	const char *fetches = strings_join(arena, &site->fetches, " ", SIZE_MAX);

	return vec_find(
		other, &event->sites,
		other->file == site->file && other->address == site->address &&
			equal(strings_join(arena, &other->fetches, " ", SIZE_MAX), fetches));
}

static err_t add_site(struct resolver *resolver, const struct subject *subject, struct spot *spot,
		      struct event *event)
{
	struct site site = spot->site;

	vec_each(argument, &spot->arguments) {
		const char *text;

		TRY(spell_fetch(resolver->arena, resolver->targets->abilities->fetch,
				argument->fetch, &argument->storage, &text));
		vec_push(resolver->arena, &site.fetches, text);
		if (shows_a_place(&argument->display) &&
		    resolver->opts.purpose == SDTPROBE_FOR_EVENTS)
			target_list_functions(spot->target);
	}
	/* The plugin can then name the caller. */
	if (event->is_return && resolver->opts.purpose == SDTPROBE_FOR_EVENTS &&
	    target_symbols(spot->target)->all.count <= FEW_SYMBOLS)
		target_list_functions(spot->target);
	if (spot->shares_address && has_twin(resolver->arena, event, &site))
		remark_on_site(resolver, SDTPROBE_WARNING, "one address",
			       "the count of %s may be too low: several of its copies begin at %s, "
			       "and make one hit",
			       subject->name, spot_describe(resolver->arena, spot));
	else
		vec_push(resolver->arena, &event->sites, site);
	return NULL;
}

err_t make_events(struct resolver *resolver, struct subject *subject, struct events *events)
{
	struct events made = {};

	/* A trace prints each hit by its own site's layout. */
	if (resolver->opts.purpose == SDTPROBE_FOR_EVENTS && subject->spots.count > 1) {
		agree_on_fields(resolver, subject);
		adapt_constants(resolver, subject);
	}
	vec_each(spot, &subject->spots) {
		struct event **event = vec_find(each, &made, has_layout(*each, spot));

		if (!event) {
			vec_push(resolver->arena, &made,
				 new_event(resolver, subject, spot, made.count));
			event = vec_last(&made);
		}
		TRY(add_site(resolver, subject, spot, *event));
	}
	vec_each(event, &made) {
		if ((*event)->sites.count > 1 && !resolver->targets->abilities->several_sites)
			return fail(SDTPROBE_EKERNEL,
				    "%s has %zu sites, and this kernel allows an event only one",
				    subject->name, (*event)->sites.count);
		TRY(check_event(resolver->arena, *event));
	}
	if (made.count > 1 && resolver->opts.purpose == SDTPROBE_FOR_EVENTS)
		remark(resolver, SDTPROBE_NOTE,
		       "the sites of %s disagree on their arguments' types, so they make %zu "
		       "events: %s, %s%s",
		       subject->name, made.count, made.at[0]->name, made.at[1]->name,
		       made.count > 2 ? "..." : "");
	vec_each(event, &made)
		vec_push(resolver->arena, events, *event);
	return NULL;
}
