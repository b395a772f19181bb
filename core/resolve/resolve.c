// SPDX-License-Identifier: LGPL-2.1-or-later
/* The order of the steps, and what a wildcard may skip. */
#include "engine/tracefs/spelling.h"
#include "program/elf/names.h"
#include "resolve/bind/other_tools.h"
#include "resolve/safety/moves.h"

#define DEFAULT_MAX_SITES 10000

err_t find_subjects(struct resolver *resolver, struct subjects *subjects)
{
	*subjects = (struct subjects){};
	switch (resolver->spec->point.kind) {
	case POINT_MARKER:
		return find_markers(resolver, subjects);
	case POINT_ADDRESS:
		return find_address(resolver, subjects);
	case POINT_FILE:
		return find_file_lines(resolver, subjects);
	default:
		return find_functions(resolver, &resolver->spec->point, subjects);
	}
}

err_t refine_subject(struct resolver *resolver, struct subject *subject)
{
	const struct point *point = &resolver->spec->point;

	if (subject->problem && !subject->spots.count)
		return fail(SDTPROBE_EREFUSED, "cannot probe %s: %s", subject->name,
			    subject->problem);
	if (subject->problem)
		remark(resolver, SDTPROBE_WARNING, "calls of %s may be missed: %s", subject->name,
		       subject->problem);
	if (point->has_offset)
		return move_by_offset(resolver, subject);
	if (point->kind == POINT_FUNCTION && (point->has_line || point->pattern))
		return move_to_lines(resolver, subject);
	if (!point->is_return && resolver->opts.purpose != SDTPROBE_FOR_LATENCY)
		move_to_call_starts(resolver, subject);
	return NULL;
}

/* Registers and the stack hold nothing in particular where a function was inlined. */
static err_t mind_conventions(struct resolver *resolver, struct subject *subject)
{
	size_t count = subject->spots.count;
	bool has_conventional = false;

	if (vec_find(request, &resolver->spec->requests, reads_machine_state(request))) {
		vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
		if (!subject->spots.count)
			return fail(SDTPROBE_EREFUSED,
				    "%s exists only as inlined copies, where registers, $stack and "
				    "$caller mean nothing",
				    subject->name);
		if (count > subject->spots.count)
			remark(resolver, SDTPROBE_WARNING,
			       "left out %zu inlined cop%s of %s, where registers, $stack and "
			       "$caller mean nothing",
			       count - subject->spots.count,
			       count - subject->spots.count == 1 ? "y" : "ies", subject->name);
		vec_each(spot, &subject->spots) {
			enum part_kind kind = PART_WHOLE;

			if (spot->kind == SPOT_ENTRY && spot->symbol)
				split_suffixes(spot->symbol->name, &kind);
			if (kind == PART_CLONE)
				remark_on_site(
					resolver, SDTPROBE_WARNING, "clone",
					"%s is a clone, whose registers need not hold the usual "
					"arguments",
					spot->symbol->name);
		}
	}
	if (vec_find(request, &resolver->spec->requests,
		     request->raw && fetch_root(request->raw)->kind == FETCH_ARGUMENT))
		has_conventional =
			vec_find(spot, &subject->spots,
				 spot->kind == SPOT_ENTRY && spot_follows_convention(spot));
	vec_each(spot, &subject->spots)
		spot->has_conventional_sibling = has_conventional;
	return NULL;
}

static const char *describe_site(struct resolver *resolver, const struct subject *subject,
				 struct spot *spot)
{
	const struct marker *marker = spot->marker;
	const char *point;

	if (marker)
		return text_format(resolver->arena, "%%%s:%s", marker->provider, marker->name);
	point = spot->is_implementation && !spot->symbol ? subject->name
							 : spot_describe(resolver->arena, spot);
	return spot->kind == SPOT_RETURN ? text_format(resolver->arena, "%s%%return", point)
					 : point;
}

static err_t locate(struct resolver *resolver, const struct subject *subject, struct spot *spot)
{
	struct target *target = spot->target;
	err_t error;

	spot->site.file = &target->file;
	spot->site.address = spot->address;
	spot->site.point = describe_site(resolver, subject, spot);
	if (target->is_kernel && spot->kind == SPOT_INLINED && subject->spots.count > 1)
		spot->site.when_refused = SKIP_THE_SITE;
	else if (target->is_kernel && resolver->is_wildcard)
		spot->site.when_refused = SKIP_THE_EVENT;
	error = target->ops->locate(target, &spot->site,
				    resolver->opts.unsafe && !resolver->is_wildcard);
	return error ? with_context(error, "cannot probe %s", spot_describe(resolver->arena, spot))
		     : NULL;
}

/*
 * The kernel forbids some code to every probe. The function's other copies are
 * still worth having.
 */
static err_t drop_forbidden(struct resolver *resolver, struct subject *subject)
{
	struct spots allowed = {};
	size_t missed = 0;
	err_t first = NULL;

	vec_each(spot, &subject->spots) {
		err_t error = locate(resolver, subject, spot);
		enum sdtprobe_code code = error ? sdtprobe_error_code(error) : 0;

		if (!error)
			vec_push(resolver->arena, &allowed, *spot);
		/* Freed code is never called, so nothing is missed there. */
		missed += error && code != SDTPROBE_ENOTFOUND;
		if (error && (!first || (missed == 1 && code != SDTPROBE_ENOTFOUND))) {
			sdtprobe_error_free(first);
			first = error;
		} else {
			sdtprobe_error_free(error);
		}
	}
	if (!allowed.count || (first && sdtprobe_error_code(first) == SDTPROBE_EPERMISSION))
		return first;
	if (missed)
		remark(resolver, SDTPROBE_WARNING, "left out %zu of the places of %s: %s", missed,
		       subject->name, sdtprobe_error_message(first));
	sdtprobe_error_free(first);
	subject->spots = allowed;
	return NULL;
}

/* False if its arguments are not to be had there. @bound is where their fetches are meant for. */
static bool move_to_approach(struct resolver *resolver, struct spot *spot, vaddr_t *bound)
{
	enum approach_effect effect = approach_effect(spot);
	struct spot moved = *spot;

	moved.address = spot->start.approach;
	if (effect == MOVES_REGISTERS) {
		moved.view = UINT16_MAX;
		if (failed(bind_arguments(resolver, &moved)) ||
		    moved.arguments.count < spot->arguments.count)
			return false;
		*bound = moved.address;
	}
	if (effect != CHANGES_VALUES)
		*spot = moved;
	return effect != CHANGES_VALUES;
}

/* Binds the spot's arguments, and finds the instruction to probe. */
static err_t place(struct resolver *resolver, struct spot *spot, vaddr_t *bound)
{
	TRY(bind_arguments(resolver, spot));
	*bound = spot->address;
	spot->is_overrun = spot->start.approach && !move_to_approach(resolver, spot, bound);
	if (spot->is_overrun)
		remark_on_site(resolver, SDTPROBE_WARNING, "late values",
			       "the count may be too high: the values are in place only at %s, "
			       "where other jumps lead too, as in a loop",
			       spot_describe(resolver->arena, spot));
	return make_safe(resolver, spot);
}

/*
 * Executions that begin at one address get an instruction each, if there is room. But the lines of
 * a pattern that begin together make one hit, and so do the names of one entry: then it is false.
 * @taken has the spots of one file by address.
 */
static bool claim_address(struct resolver *resolver, struct spot *spot, struct map *taken)
{
	const struct spot *other = map_get_number(taken, spot->address);

	if (other && (other->line != spot->line || (spot->is_overrun && other->is_overrun) ||
		      (!spot_is_within_function(spot) && !spot_is_within_function(other))))
		return false;
	spot->shares_address = other && !step_to_free_address(resolver, spot, taken);
	*map_place_number(resolver->arena, taken, spot->address) = spot;
	return true;
}

static err_t finish_subject(struct resolver *resolver, struct subject *subject,
			    struct events *events)
{
	bool is_kernel = subject->spots.at[0].target->is_kernel;
	const char *unsafe = NULL;
	struct spots placed = {};
	struct map taken = {};

	if (is_kernel)
		TRY(drop_forbidden(resolver, subject));
	vec_each(spot, &subject->spots) {
		vaddr_t asked = spot->address, bound = asked;
		err_t error = place(resolver, spot, &bound);

		if (spot > subject->spots.at && spot->target != spot[-1].target)
			taken = (struct map){};
		/* The other copies are still worth having. */
		if (error && sdtprobe_error_code(error) == SDTPROBE_EUNSAFE &&
		    spot_is_within_function(spot) &&
		    (placed.count || spot < vec_last(&subject->spots))) {
			unsafe = error_text(resolver->arena, error);
			continue;
		}
		TRY(error);
		if (!claim_address(resolver, spot, &taken))
			continue;
		vec_each(argument, &spot->arguments)
			argument->fetch = fetch_after_move(resolver->arena, argument->fetch,
							   (int64_t)(spot->address - bound));
		if (!is_kernel || spot->address != asked)
			TRY(locate(resolver, subject, spot));
		vec_push(resolver->arena, &placed, *spot);
	}
	if (unsafe)
		remark(resolver, SDTPROBE_WARNING, "the count of %s may be too low: %s",
		       subject->name, unsafe);
	subject->spots = placed;
	return make_events(resolver, subject, events);
}

static err_t resolve_latency(struct resolver *resolver, struct subject *subject,
			     struct events *events)
{
	struct subject returns = *subject;
	struct events made = {};
	size_t entry;

	returns.spots = (struct spots){};
	vec_each(spot, &subject->spots)
		vec_push(resolver->arena, &returns.spots, *spot);
	TRY(move_to_returns(resolver, &returns));
	TRY(finish_subject(resolver, &returns, &made));
	entry = made.count;
	vec_keep(spot, &subject->spots, spot->kind != SPOT_INLINED);
	TRY(finish_subject(resolver, subject, &made));
	vec_each(event, &made) {
		(*event)->entry = made.at[entry];
		vec_push(resolver->arena, events, *event);
	}
	return NULL;
}

static err_t resolve_subject(struct resolver *resolver, struct subject *subject,
			     struct events *events)
{
	TRY(refine_subject(resolver, subject));
	if (resolver->opts.purpose == SDTPROBE_FOR_LATENCY)
		return resolve_latency(resolver, subject, events);
	if (resolver->spec->point.is_return)
		TRY(move_to_returns(resolver, subject));
	TRY(mind_conventions(resolver, subject));
	return finish_subject(resolver, subject, events);
}

/* Cleaning can give two functions one name; and a name given to a wildcard is for all of them. */
static void separate_names(struct resolver *resolver, struct events *events)
{
	struct arena *arena = resolver->arena;
	struct map taken = {};

	vec_each(each, events) {
		struct event *event = *each;
		const char *base = event->name;

		for (unsigned int n = 1; !set_add(
			     arena, &taken, text_format(arena, "%s/%s", event->group, event->name));
		     n++)
			event->name = clean_name(arena, base, text_format(arena, "_%u", n),
						 LONGEST_EVENT_NAME);
	}
}

err_t check_site_count(const struct resolver *resolver, size_t sites)
{
	size_t limit = resolver->opts.max_sites ?: DEFAULT_MAX_SITES;

	if (sites <= limit)
		return NULL;
	return with_hint(fail(SDTPROBE_EREFUSED, "'%s' has too many sites: more than %zu",
			      resolver->spec->point.text, limit),
			 "narrow it, or raise the limit with %s",
			 option_name(resolver->context, "sdtprobe_plan_opts.max_sites"));
}

static err_t check_purpose(struct resolver *resolver)
{
	const struct point *point = &resolver->spec->point;
	err_t error;

	if (resolver->opts.purpose != SDTPROBE_FOR_LATENCY ||
	    ((point->kind == POINT_FUNCTION || point->kind == POINT_ADDRESS) &&
	     !point->has_offset && !point->has_line && !point->pattern &&
	     !resolver->spec->requests.count))
		return NULL;
	error = fail(
		SDTPROBE_EUSAGE,
		"latency is measured for a whole function, without arguments, and '%s' is not that",
		resolver->spec->text);
	return resolver->spec->requests.count
		       ? with_habit_hint(resolver, resolver->spec->requests.at, error)
		       : error;
}

err_t resolve_probe(struct resolver *resolver, struct events *events)
{
	const char *first_skip = NULL;
	size_t skipped = 0, sites = 0;
	struct subjects subjects;

	*events = (struct events){};
	TRY(check_purpose(resolver));
	TRY(find_subjects(resolver, &subjects));
	resolver->has_place = true;
	vec_each(subject, &subjects) {
		size_t before = events->count;
		err_t error = resolve_subject(resolver, subject, events);

		flush_site_remarks(resolver);
		if (error && (!resolver->is_wildcard || subjects.count == 1))
			return error;
		if (error) {
			const char *why = error_text(resolver->arena, error);

			say(resolver->context, SDTPROBE_DETAIL, "skipped: %s", why);
			first_skip = skipped++ ? first_skip : why;
		}
		for (size_t i = before; i < events->count; i++)
			sites += events->at[i]->sites.count;
		TRY(check_site_count(resolver, sites));
	}
	if (!events->count)
		return fail(SDTPROBE_EREFUSED,
			    "none of the %zu matches of '%s' can be probed; for one, %s", skipped,
			    resolver->spec->point.text, first_skip);
	count_unsaid_remarks(resolver);
	if (skipped)
		say(resolver->context, SDTPROBE_WARNING,
		    "skipped %zu of %zu matches (%s lists them); for one, %s", skipped,
		    subjects.count, option_name(resolver->context, "SDTPROBE_DETAIL"), first_skip);
	if (resolver->opts.purpose == SDTPROBE_FOR_EVENTS)
		separate_names(resolver, events);
	return NULL;
}
