// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Binding comes before safety, because a probe may have to move to a nearby instruction, and how
 * far it can go depends on what its values read. Lowering comes after both, and so sees the last
 * address.
 */
#include "resolve/sites.h"

#include "resolve/bind/convention_quirks.h"
#include "resolve/bind/values.h"
#include "resolve/place/returns.h"
#include "resolve/safety/checks.h"

/* A site while it is being made. */
struct draft {
	struct spot spot; /* it moves until the site is settled */
	struct site site;
	struct needs needs;
	struct bound_start bound; /* if it starts a call */
	bool is_overrun;	  /* it had to stay past its approach, where other ways lead too */
};

struct drafts VEC(struct draft);

struct site_maker {
	struct resolver *resolver;
	const struct subject *subject;
	struct call_spots *call;     /* or NULL */
	bool has_conventional_entry; /* as for bind_values() */
};

static const char *describe_point(const struct site_maker *maker, const struct spot *spot)
{
	struct arena *arena = maker->resolver->arena;
	const char *point;

	if (spot->marker)
		return text_format(arena, "%%%s:%s", spot->marker->provider, spot->marker->name);
	point = spot->is_implementation && !spot->symbol ? maker->subject->name
							 : spot_describe(arena, spot);
	return spot->kind == SPOT_RETURN ? text_format(arena, "%s%%return", point) : point;
}

/* The kernel takes a semaphore only at an even offset. */
static struct file_offset semaphore_of(const struct spot *spot)
{
	struct file_offset offset = {};

	if (spot->marker && spot->marker->semaphore)
		binary_offset_of(spot->target->program->binary, spot->marker->semaphore, &offset);
	return offset.bytes & 1 ? (struct file_offset){} : offset;
}

static struct draft draft_for(const struct site_maker *maker, const struct spot *spot)
{
	const struct policy *policy = &maker->resolver->policy;
	struct draft draft = { .spot = *spot, .site = site_at(spot) };

	draft.site.semaphore = semaphore_of(spot);
	if (policy->pairs_calls && spot->kind == SPOT_RETURN)
		draft.site.popped = popped_by_return(maker->resolver, &draft.spot);
	if (!spot->target->kind->vets_probes)
		return draft;
	if (spot->kind == SPOT_INLINED && maker->subject->spots.count > 1)
		draft.site.when_refused = SKIP_THE_SITE;
	else if (policy->skips_failures)
		draft.site.when_refused = SKIP_THE_EVENT;
	return draft;
}

static err_t locate(const struct site_maker *maker, struct draft *draft)
{
	struct target *target = draft->spot.target;
	err_t error;

	draft->site.address = draft->spot.address;
	draft->site.point = describe_point(maker, &draft->spot);
	error = target->kind->locate(target, &draft->site, maker->resolver->policy.is_forced);
	return error ? with_context(error, "cannot probe %s",
				    spot_describe(maker->resolver->arena, &draft->spot))
		     : NULL;
}

/* The kernel forbids some code to every probe. The function's other copies are still of use. */
static err_t drop_forbidden(const struct site_maker *maker, struct drafts *drafts)
{
	size_t allowed = 0, missed = 0;
	err_t first = NULL;

	vec_each(draft, drafts) {
		err_t error = locate(maker, draft);
		/* Freed init code is never called, so nothing is missed there. */
		bool is_miss = error && sdtprobe_error_code(error) != SDTPROBE_ENOTFOUND;

		if (!error)
			drafts->at[allowed++] = *draft;
		missed += is_miss;
		if (error && (!first || (is_miss && missed == 1))) {
			sdtprobe_error_free(first);
			first = error;
		} else {
			sdtprobe_error_free(error);
		}
	}
	drafts->count = allowed;
	if (!allowed || (first && sdtprobe_error_code(first) == SDTPROBE_EPERMISSION))
		return first;
	if (missed)
		remark(maker->resolver, SDTPROBE_WARNING, "left out %zu of the places of %s: %s",
		       missed, maker->subject->name, sdtprobe_error_message(first));
	sdtprobe_error_free(first);
	return NULL;
}

/* A second probe, at the function's entry, saves registers for the values that DWARF asks for. */
static err_t add_entry_site(const struct site_maker *maker, struct draft *draft)
{
	struct resolver *resolver = maker->resolver;
	const struct function_copy *function = outermost_copy(draft->spot.copy);
	struct spot spot = { .kind = SPOT_LINE,
			     .target = draft->spot.target,
			     .address = function->entry,
			     .copy = function };
	struct draft entry = draft_for(maker, &spot);
	SCRATCH(scratch, resolver->arena);
	struct body body;

	if (resolver->policy.is_hurried && !resolver->spec->requests.count &&
	    !resolver->spec->condition)
		return fail(SDTPROBE_EREFUSED,
			    "a wildcard probes that only for values that are named");
	if (!spot_body(scratch, &spot, &body) || body_jumps_to(&body, spot.address))
		return fail(SDTPROBE_EREFUSED, "the function may jump back to that");
	TRY(make_safe(resolver, &entry.spot, &(struct needs){ .registers = UINT64_MAX }));
	TRY(locate(maker, &entry));
	draft->site.entry = arena_copy(resolver->arena, &entry.site, sizeof(entry.site));
	remark_on_site(resolver, SDTPROBE_NOTE, "entry values",
		       "the entry of %s is probed too, to remember values that are gone by then",
		       spot_describe(resolver->arena, &spot));
	return NULL;
}

static bool makes_starts(const struct site_maker *maker)
{
	return maker->call && maker->call->ends != &maker->subject->spots;
}

static err_t bind_by_role(const struct site_maker *maker, struct draft *draft)
{
	if (makes_starts(maker))
		return bind_call_start(maker->resolver, maker->call, &draft->spot,
				       maker->has_conventional_entry, &draft->site, &draft->bound);
	if (maker->call)
		return bind_call_end(maker->resolver, maker->call, &draft->spot, &draft->site);
	return bind_values(maker->resolver, &draft->spot, maker->has_conventional_entry,
			   &draft->site);
}

static err_t bind_draft(const struct site_maker *maker, struct draft *draft)
{
	err_t error;

	TRY(bind_by_role(maker, draft));
	draft->site.entry = NULL;
	error = values_contain(&draft->site.values, EXPR_ENTRY_VALUE) ? add_entry_site(maker, draft)
								      : NULL;
	if (error) {
		draft->spot.why_no_entry_values = error_text(maker->resolver->arena, error);
		return bind_draft(maker, draft);
	}
	draft->needs = needs_of(&draft->spot, &draft->site.values);
	return NULL;
}

/*
 * Where other jumps lead to a start too, as to the top of a loop, its approach is the instruction
 * before it that only a new execution passes. False if the values are not to be had there.
 */
static bool move_to_approach(const struct site_maker *maker, struct draft *draft)
{
	enum approach_effect effect = approach_effect(&draft->spot, &draft->needs);
	struct draft moved = *draft;

	if (effect == CHANGES_VALUES)
		return false;
	moved.spot.address = draft->spot.start.approach;
	if (effect == MOVES_REGISTERS) {
		moved.spot.view = UINT16_MAX;
		if (failed(bind_draft(maker, &moved)) ||
		    moved.site.values.count < draft->site.values.count)
			return false;
	}
	*draft = moved;
	return true;
}

static err_t bind_and_make_safe(const struct site_maker *maker, struct draft *draft)
{
	struct resolver *resolver = maker->resolver;

	TRY(bind_draft(maker, draft));
	draft->is_overrun = draft->spot.start.approach && !move_to_approach(maker, draft);
	if (draft->is_overrun)
		remark_on_site(resolver, SDTPROBE_WARNING, "late values",
			       "the count may be too high: the values are in place only at %s, "
			       "where other jumps lead too, as in a loop",
			       spot_describe(resolver->arena, &draft->spot));
	return make_safe(resolver, &draft->spot, &draft->needs);
}

/*
 * Executions that begin at one address get an instruction each, if there is room. But the lines of
 * a pattern that begin together make one hit, and so do the names of one entry: then it is false.
 * @taken has the drafts of one file by address.
 */
static bool claim_address(struct resolver *resolver, struct draft *draft, struct map *taken)
{
	struct spot *spot = &draft->spot;
	const struct draft *other = map_get_number(taken, spot->address);

	if (other && (other->spot.line != spot->line || (draft->is_overrun && other->is_overrun) ||
		      (!spot_is_within_function(spot) && !spot_is_within_function(&other->spot))))
		return false;
	draft->site.shares_address =
		other && !step_to_free_address(resolver, spot, &draft->needs, taken);
	*map_place_number(resolver->arena, taken, spot->address) = draft;
	return true;
}

static bool has_conventional_entry(const struct resolver *resolver, struct drafts *drafts)
{
	return probe_has(resolver->spec, mentions_argument) &&
	       vec_find(draft, drafts,
			draft->spot.kind == SPOT_ENTRY && spot_follows_convention(&draft->spot));
}

err_t make_sites(struct resolver *resolver, const struct subject *subject, struct call_spots *call,
		 struct sites *sites)
{
	struct site_maker maker = { .resolver = resolver, .subject = subject, .call = call };
	bool vets_probes = subject->spots.at[0].target->kind->vets_probes;
	SCRATCH(scratch, resolver->arena);
	const char *unsafe = NULL;
	struct drafts drafts = {};
	struct map taken = {};

	vec_each(spot, &subject->spots)
		vec_push(scratch, &drafts, draft_for(&maker, spot));
	maker.has_conventional_entry = has_conventional_entry(resolver, &drafts);
	if (vets_probes)
		TRY(drop_forbidden(&maker, &drafts));
	vec_reserve(resolver->arena, sites, drafts.count);
	vec_each(draft, &drafts) {
		vaddr_t asked = draft->spot.address;
		err_t error = bind_and_make_safe(&maker, draft);

		if (draft > drafts.at && draft->spot.target != draft[-1].spot.target)
			taken = (struct map){};
		/* One unsafe copy does not spoil the others, unless it is the last hope. */
		if (error && sdtprobe_error_code(error) == SDTPROBE_EUNSAFE &&
		    spot_is_within_function(&draft->spot) &&
		    (sites->count || draft < vec_last(&drafts))) {
			unsafe = error_text(resolver->arena, error);
			continue;
		}
		TRY(error);
		if (!claim_address(resolver, draft, &taken))
			continue;
		/* What drop_forbidden() has located is located again only if it has moved. */
		if (!vets_probes || draft->spot.address != asked)
			TRY(locate(&maker, draft));
		vec_push(resolver->arena, sites, draft->site);
		if (makes_starts(&maker))
			vec_push(resolver->arena, &call->starts, draft->bound);
	}
	if (unsafe)
		remark(resolver, SDTPROBE_WARNING, "the count of %s may be too low: %s",
		       subject->name, unsafe);
	return NULL;
}
