// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * All the sites of a trace event must record the same fields with the same types. The copies of a
 * function need not agree: one may have lost a parameter, or hold in some bits of a register what
 * another has whole, or have only a formula for it. So their values are first made alike where that
 * is honest. Sites whose values really have different types become events of their own: f, f_1.
 */
#include "engine/tracefs/layouts.h"

#include "engine/tracefs/formulas.h"
#include "engine/tracefs/spelling.h"
#include "model/names.h"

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
		struct lowered_value lowered;

		if (map_get(left_out, value->name))
			continue;
		TRY(lower_either_way(lowering, site->site, value, &lowered));
		vec_push(scratch, &site->values, lowered);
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
			if (each->has_field && each->value->expr->kind != EXPR_CONSTANT &&
			    !each->field.storage.count && !map_get(&models, each->field.name))
				*map_place(scratch, &models, each->field.name) = &each->field;
	vec_each(site, sites) {
		vec_each(each, &site->values) {
			const struct field *model =
				each->has_field ? map_get(&models, each->field.name) : NULL;
			const struct expr *expr = each->value->expr;

			if (model && expr->kind == EXPR_CONSTANT &&
			    constant_fits(expr->number, &model->storage))
				each->field = *model;
		}
	}
}

/* One value, at each of the sites that have it. */
struct namesakes VEC(struct lowered_value *);

/*
 * The kernel takes a bitfield for the unsigned number that holds it. So a value that is masked
 * differently at each site can be one field, with each site picking its own bits.
 */
static bool share_as_bitfields(struct remarks *remarks, const struct namesakes *all)
{
	struct arena *arena = remarks->arena;
	struct storage shared = { .kind = STORE_UNSIGNED };

	vec_each(each, all)
		shared.size = MAXIMUM(shared.size, (*each)->field.storage.size);
	if (vec_find(each, all,
		     (*each)->field.storage.size != shared.size && !(*each)->fetch.is_widenable))
		return false;
	if (vec_find(each, all, (*each)->field.storage.kind == STORE_SIGNED))
		remarks_add(
			remarks, SDTPROBE_NOTE,
			"'%s' is signed, but is recorded as unsigned so that its sites make one "
			"event; a trace and the plugin show the sign",
			all->at[0]->field.name);
	vec_each(each, all) {
		struct storage own = (*each)->field.storage;

		own.bit_width = own.bit_width ?: 8 * own.size;
		own.kind = STORE_BITFIELD;
		own.size = shared.size;
		if (own.bit_width < 8 * own.size)
			(*each)->fetch.text = text_format(arena, "%s:%s", (*each)->fetch.text,
							  storage_name(arena, &own));
		(*each)->field.storage = shared;
	}
	return true;
}

static void make_alike(struct remarks *remarks, const struct namesakes *all)
{
	const struct field *first = &all->at[0]->field;

	if (!vec_find(each, all, !(*each)->has_field)) {
		if (!vec_find(each, all,
			      !is_same_storage(&(*each)->field.storage, &first->storage)) ||
		    vec_find(each, all,
			     !is_same_display(&(*each)->field.display, &first->display) ||
				     (*each)->field.storage.count ||
				     !(*each)->field.storage.size) ||
		    share_as_bitfields(remarks, all))
			return;
	}
	vec_each(each, all) {
		(*each)->shape =
			(*each)->shape ?: shape_of_plain_value(remarks->arena, (*each)->value);
		(*each)->has_field = !(*each)->shape;
	}
}

static void make_all_alike(struct remarks *remarks, struct arena *scratch,
			   const struct lowered_sites *sites)
{
	struct VEC(struct namesakes *) lists = {};
	struct map by_name = {};

	adapt_constants(scratch, sites);
	vec_each(site, sites) {
		vec_each(each, &site->values) {
			void **list = map_place(scratch, &by_name, each->value->name);

			if (!*list)
				vec_push(scratch, &lists,
					 *list = arena_alloc(scratch, 1, sizeof(struct namesakes)));
			vec_push(scratch, (struct namesakes *)*list, each);
		}
	}
	vec_each(list, &lists)
		make_alike(remarks, *list);
}

static bool is_alike(const struct lowered_value *a, const struct lowered_value *b)
{
	return equal(a->value->name, b->value->name) && a->has_field == b->has_field &&
	       (!a->has_field || (is_same_storage(&a->field.storage, &b->field.storage) &&
				  is_same_display(&a->field.display, &b->field.display)));
}

static bool has_same_layout(const struct lowered_site *a, const struct lowered_site *b)
{
	const struct exprs *carried = &a->site->carried;

	return a->values.count == b->values.count && a->site->popped == b->site->popped &&
	       carried->count == b->site->carried.count &&
	       !vec_find(each, carried,
			 !expr_equal(*each, b->site->carried.at[each - carried->at])) &&
	       expr_equal(a->site->condition, b->site->condition) &&
	       !vec_find(each, &a->values, !is_alike(each, &b->values.at[each - a->values.at]));
}

struct event_site bare_event_site(struct arena *arena, const struct site *site)
{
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
	struct event_site made = bare_event_site(arena, site->site);

	made.fetches = site->fetches;
	if (site->site->shares_address && has_twin(arena, lowered->event, &made))
		return remarks_add_on_site(
			remarks, SDTPROBE_WARNING, "one address",
			"the count of %s may be too low: several of its copies begin "
			"at %s, and make one hit",
			lowered->planned->subject, made.point);
	vec_push(arena, &lowered->event->sites, made);
}

/* A leaf is stored as it is, whatever it is fetched from. */
static struct field_traits *traits_of(struct arena *arena, const struct event *event,
				      const struct lowered_site_refs *sites)
{
	struct field_traits *traits = arena_alloc(arena, event->fields.count, sizeof(*traits));

	vec_each(site, sites) {
		struct field_traits *each = traits;

		vec_each(value, &(*site)->values) {
			if (!value->has_field)
				continue;
			each->is_widenable = value->fetch.is_widenable &&
					     (site == sites->at || each->is_widenable);
			each++;
		}
	}
	return traits;
}

struct event *event_without_sites(struct arena *arena, const struct planned_event *planned,
				  const struct site *model, size_t variant)
{
	return arena_make(arena, struct event, .group = planned->group,
			  .name = event_name_for(arena, planned, variant), .probe = planned->probe,
			  .is_kernel = model->is_kernel, .is_return = model->is_return_probe,
			  .maxactive = planned->maxactive, .edge = planned->edge);
}

/* All of @sites have one layout. */
static err_t make_event(const struct lowering *lowering, const struct lowered_site_refs *sites,
			size_t variant, struct remarks *remarks, struct lowered_event *lowered)
{
	const struct planned_event *planned = lowered->planned;
	struct arena *arena = lowering->context->arena;
	const struct site *model = sites->at[0]->site;
	struct event *event = event_without_sites(arena, planned, model, variant);

	vec_each(each, &sites->at[0]->values)
		if (each->has_field)
			vec_push(arena, &event->fields, each->field);
	vec_each(site, sites)
		vec_each(each, &(*site)->values)
			if (each->has_field)
				vec_push(arena, &(*site)->fetches, each->fetch.text);
	if (vec_find(site, sites, vec_find(each, &(*site)->values, each->shape)))
		TRY(add_formulas(lowering, sites, remarks, event));
	lowered->event = event;
	lowered->model = model;
	lowered->traits = traits_of(arena, event, sites);
	vec_each(site, sites)
		add_site(arena, remarks, *site, lowered);
	return NULL;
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
	struct VEC(struct lowered_site_refs) groups = {};

	vec_each(site, &planned->sites) {
		vec_push(scratch, &sites, (struct lowered_site){ .site = site });
		TRY(lower_site(lowering, scratch, &left_out, vec_last(&sites)));
	}
	if (merges)
		make_all_alike(remarks, scratch, &sites);
	vec_each(site, &sites) {
		struct lowered_site_refs *alike =
			vec_find(each, &groups, has_same_layout(each->at[0], site));

		if (!alike)
			vec_push(scratch, &groups, (struct lowered_site_refs){});
		alike = alike ?: vec_last(&groups);
		vec_push(scratch, alike, site);
	}
	vec_each(group, &groups) {
		struct lowered_event lowered = { .planned = planned };

		TRY(make_event(lowering, group, merges ? made.count : 0, remarks, &lowered));
		vec_push(scratch, &made, lowered);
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
