// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * All the sites of a trace event must record the same fields with the same types. The copies of a
 * function need not agree: one may have lost a parameter, or hold in some bits of a register what
 * another has whole. So their values are first made alike where that is honest, and sites that
 * still differ become events of their own: f, f_1, f_2.
 */
#include "engine/tracefs/layouts.h"

#include "engine/tracefs/fetch.h"
#include "engine/tracefs/spelling.h"
#include "model/names.h"

struct lowered_value {
	const struct value *value;
	struct fetch fetch;
	struct field field;
};

struct lowered_site {
	const struct site *site;
	struct VEC(struct lowered_value) values;
};

struct lowered_sites VEC(struct lowered_site);

/* A value that some site lacks is left out of all, or one function would be many events. */
static struct map names_left_out(struct arena *arena, const struct planned_event *planned)
{
	struct map names = {};

	vec_each(site, &planned->sites)
		vec_each(name, &site->left_out)
			set_add(arena, &names, *name);
	return names;
}

static err_t lower_site(const struct lowering *lowering, struct arena *scratch,
			const struct map *left_out, struct lowered_site *site)
{
	vec_each(value, &site->site->values) {
		struct fetch fetch;

		if (map_get(left_out, value->name))
			continue;
		TRY(lower_value(lowering->context->arena, lowering->abilities, site->site, value,
				&fetch));
		vec_push(scratch, &site->values,
			 (struct lowered_value){
				 value, fetch, { value->name, fetch.storage, value->display } });
	}
	return NULL;
}

static bool constant_fits(int64_t value, const struct storage *storage)
{
	if (storage->kind == STORE_SIGNED)
		return sign_extend(value, 8 * storage->size) == value;
	return (storage->kind == STORE_UNSIGNED || storage->kind == STORE_HEX) && value >= 0 &&
	       (int64_t)low_bits(value, 8 * storage->size) == value;
}

/* A marker's 0 is an int at one site and a pointer at the next. It can be stored as either. */
static void adapt_constants(struct arena *scratch, const struct lowered_sites *sites)
{
	struct map models = {};

	vec_each(site, sites)
		vec_each(each, &site->values)
			if (each->value->expr->kind != EXPR_CONSTANT &&
			    !each->field.storage.count && !map_get(&models, each->field.name))
				*map_place(scratch, &models, each->field.name) = &each->field;
	vec_each(site, sites) {
		vec_each(each, &site->values) {
			const struct field *model = map_get(&models, each->field.name);
			const struct expr *expr = each->value->expr;

			if (model && expr->kind == EXPR_CONSTANT &&
			    constant_fits(expr->number, &model->storage))
				each->field = *model;
		}
	}
}

static bool is_same_field(const struct field *a, const struct field *b)
{
	return equal(a->name, b->name) && is_same_storage(&a->storage, &b->storage) &&
	       is_same_display(&a->display, &b->display);
}

static bool has_layout(const struct event *event, const struct lowered_site *site)
{
	size_t same = 0;

	while (same < MINIMUM(event->fields.count, site->values.count) &&
	       is_same_field(&event->fields.at[same], &site->values.at[same].field))
		same++;
	return same == event->fields.count && same == site->values.count;
}

/* An event with the layout of @model, and no sites yet. */
static struct lowered_event new_event(struct arena *arena, const struct planned_event *planned,
				      const struct lowered_site *model, size_t variant)
{
	struct lowered_event lowered = {
		.event = arena_make(arena, struct event, .group = planned->group,
				    .name = event_name_for(arena, planned, variant),
				    .probe = planned->probe, .is_kernel = model->site->is_kernel,
				    .is_return = model->site->is_return_probe,
				    .maxactive = planned->maxactive, .edge = planned->edge),
		.planned = planned,
		.popped = model->site->popped,
		.traits = arena_alloc(arena, model->values.count, sizeof(struct field_traits)),
	};

	vec_each(each, &model->values) {
		lowered.traits[lowered.event->fields.count] =
			(struct field_traits){ each->value->role, true };
		vec_push(arena, &lowered.event->fields, each->field);
	}
	return lowered;
}

static struct event_site event_site_for(struct arena *arena, const struct lowered_site *lowered)
{
	const struct site *site = lowered->site;
	const struct kernel_place *place = &site->kernel_place;
	struct event_site made = { .file = site->file,
				   .point = site->point,
				   .address = site->address,
				   .offset = site->offset,
				   .semaphore = site->semaphore,
				   .when_refused = site->when_refused };

	choose_kernel_path(site->file);
	if (site->is_kernel)
		made.symbol = text_format(arena, "%s%s%s+%ju", place->module ?: "",
					  place->module ? ":" : "", place->symbol,
					  (uintmax_t)place->offset);
	vec_each(each, &lowered->values)
		vec_push(arena, &made.fetches, each->fetch.text);
	return made;
}

/* The kernel lets an event have an address twice only with different arguments. */
static bool has_twin(struct arena *arena, const struct event *event, const struct event_site *site)
{
	const char *fetches = strings_join(arena, &site->fetches, " ", SIZE_MAX);

	return vec_find(
		other, &event->sites,
		other->file == site->file && other->address == site->address &&
			equal(strings_join(arena, &other->fetches, " ", SIZE_MAX), fetches));
}

static void add_site(struct arena *arena, struct remarks *remarks, const struct lowered_site *site,
		     struct lowered_event *lowered)
{
	struct event_site made = event_site_for(arena, site);

	if (site->site->shares_address && has_twin(arena, lowered->event, &made))
		return remarks_add_on_site(
			remarks, SDTPROBE_WARNING, "one address",
			"the count of %s may be too low: several of its copies begin "
			"at %s, and make one hit",
			lowered->planned->subject, made.point);
	for (size_t i = 0; i < site->values.count; i++)
		lowered->traits[i].is_widenable &= site->values.at[i].fetch.is_widenable;
	vec_push(arena, &lowered->event->sites, made);
}

static err_t check_events(const struct lowering *lowering, const struct lowered_events *made)
{
	vec_each(each, made) {
		if (each->event->sites.count > 1 && !lowering->abilities->several_sites)
			return fail(SDTPROBE_EKERNEL,
				    "%s has %zu sites, and this kernel allows an event only one",
				    each->planned->subject, each->event->sites.count);
		TRY(check_event(lowering->context->arena, each->event));
	}
	return NULL;
}

err_t lower_event(const struct lowering *lowering, const struct planned_event *planned,
		  struct remarks *remarks, struct lowered_events *events)
{
	/*
	 * Our own trace prints each hit by its site's layout, under one name, so it merges nothing.
	 */
	bool merges = lowering->keeps_events && planned->sites.count > 1;
	struct arena *arena = lowering->context->arena;
	SCRATCH(scratch, arena);
	struct map left_out = merges ? names_left_out(scratch, planned) : (struct map){};
	struct lowered_events made = {};
	struct lowered_sites sites = {};

	vec_each(site, &planned->sites) {
		vec_push(scratch, &sites, (struct lowered_site){ .site = site });
		TRY(lower_site(lowering, scratch, &left_out, vec_last(&sites)));
	}
	if (merges)
		adapt_constants(scratch, &sites);
	vec_each(site, &sites) {
		struct lowered_event *alike = vec_find(each, &made, has_layout(each->event, site));

		if (!alike)
			vec_push(scratch, &made,
				 new_event(arena, planned, site, merges ? made.count : 0));
		add_site(arena, remarks, site, alike ?: vec_last(&made));
	}
	TRY(check_events(lowering, &made));
	if (merges && made.count > 1)
		remarks_add(remarks, SDTPROBE_NOTE,
			    "the sites of %s disagree on their arguments' types, so they make %zu "
			    "events: %s, %s%s",
			    planned->subject, made.count, made.at[0].event->name,
			    made.at[1].event->name, made.count > 2 ? "..." : "");
	vec_each(each, &made)
		vec_push(arena, events, *each);
	return NULL;
}
