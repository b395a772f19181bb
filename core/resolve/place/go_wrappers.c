// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Drops Go's wrappers from the matches of a name, so that a call through one still counts once. The
 * compiler generates these kinds:
 *
 *	main.(*Stack[int]).Push		adds the dictionary for main.(*Stack[go.shape.int]).Push
 *	main.(*Meter).Read		loads the receiver for main.Meter.Read
 *	main.(*Panel).Read		finds the embedded receiver for the same
 *	main.Meter.Read-fm		is a method value
 *	runtime.memmove.abi0		goes between the two calling conventions
 *
 * The first is an instantiation. A generic function is compiled once for each "shape" of its type
 * arguments, and takes a dictionary of the real types as a hidden argument.
 *
 * Each wrapper has the name of the function that it leads to, so one name can match both. A wrapper
 * is dropped if that function is probed as well. Where the function was inlined into the wrapper,
 * only one of the two is kept.
 */
#include "resolve/place/go_wrappers.h"
#include "program/elf/golang.h"

struct wrapper_filter {
	struct resolver *resolver;
	const struct point *point;
	struct map entries;	 /* of struct match, by address */
	struct map copies;	 /* the inlined matches, by the copy that they are inlined in */
	struct map real_names;	 /* the names of the matches that are not wrappers */
	struct map shaped_names; /* those that have an out-of-line body with a dictionary */
	struct map dropped;	 /* a set of pointers to matches */
};

static struct go_function runtime_table_entry(const struct spot *spot)
{
	struct go_function function = {};

	go_function_at(target_go_table(spot->target), spot->entry, &function);
	return function;
}

bool is_go_wrapper(const struct spot *spot)
{
	if (spot->kind == SPOT_INLINED || !spot->target->program ||
	    !spot->target->program->go_version)
		return false;
	return (spot->copy && spot->copy->is_trampoline) || runtime_table_entry(spot).is_wrapper;
}

static const char *full_name(const struct match *match)
{
	return match->spot.copy	    ? match->spot.copy->name
	       : match->spot.symbol ? match->spot.symbol->name
				    : match->function;
}

/* Compares the last components of the names, apart from the -fm of a method value. */
static bool have_same_method_name(const struct match *wrapper, const struct match *callee)
{
	const char *rest = after_prefix(strrchr(wrapper->function, '.') ?: wrapper->function,
					strrchr(callee->function, '.') ?: callee->function);

	return rest && (!*rest || equal(rest, "-fm"));
}

static bool instantiates(const struct match *wrapper, const struct match *callee)
{
	return strchr(full_name(wrapper), '[') && equal(wrapper->function, callee->function);
}

/*
 * Whether the wrapper calls or jumps to a matched function of its name, whose probe
 * sees the call.
 */
static bool passes_calls_on(struct wrapper_filter *filter, struct match *wrapper)
{
	SCRATCH(scratch, filter->resolver->arena);
	struct body body;

	if (!spot_body(scratch, &wrapper->spot, &body))
		return false;
	vec_each(each, &body.instructions) {
		const struct match *callee = map_get_number(&filter->entries, each->target);

		/*
		 * If the generic function was inlined into its instantiation, a call of it from
		 * there is a recursive one, and the call of the wrapper must be counted as well.
		 */
		if (callee && callee != wrapper && have_same_method_name(wrapper, callee) &&
		    !(instantiates(wrapper, callee) &&
		      runtime_table_entry(&wrapper->spot).has_inlined_calls))
			return true;
	}
	return false;
}

/* Whether a value is asked for by its place, as %REG and $argN are, and not by its name. */
static bool asks_for_registers(const struct resolver *resolver)
{
	return resolver->spec && probe_has(resolver->spec, needs_true_entry);
}

static void drop(struct wrapper_filter *filter, const struct match *match)
{
	set_add_number(filter->resolver->arena, &filter->dropped, (uintptr_t)match);
}

/*
 * Chooses between an instantiation and the copy of the generic function that is inlined in it. The
 * wrapper has a return to probe, and all its parameters. But only the copy has the function's
 * lines, and numbers its arguments as the function's other copies do.
 */
static bool prefers_inlined_copy(const struct wrapper_filter *filter)
{
	const struct point *point = filter->point;

	return point->has_line || point->pattern ||
	       (!point->is_return && asks_for_registers(filter->resolver));
}

/*
 * Drops the wrapper, or the copy inlined in it, if a call would otherwise be a hit in two places.
 * An instantiation that is kept has no dictionary among its arguments, so it has to go too if $argN
 * would mean something else there than in the shape's body.
 */
static void filter_wrapper(struct wrapper_filter *filter, struct match *wrapper)
{
	const struct match *copy = map_get_number(&filter->copies, (uintptr_t)wrapper->spot.copy);

	if (copy && !have_same_method_name(wrapper, copy))
		copy = NULL;
	if (copy ? !instantiates(wrapper, copy) || prefers_inlined_copy(filter)
		 : passes_calls_on(filter, wrapper))
		return drop(filter, wrapper);
	if (copy)
		drop(filter, copy);
	if (map_get(&filter->shaped_names, wrapper->function) &&
	    asks_for_registers(filter->resolver)) {
		remark(filter->resolver, SDTPROBE_WARNING,
		       "calls of %s through the wrapper %s are missed: it has no dictionary, so "
		       "its registers differ",
		       wrapper->function, full_name(wrapper));
		drop(filter, wrapper);
	}
}

static bool is_wrapping_copy(const struct function_copy *copy)
{
	return copy->is_trampoline || go_generic_kind(copy->name) == GO_INSTANTIATION;
}

/* What a copy is inlined in, but for any wrappers that were inlined along with it. */
static const struct function_copy *host_of(const struct function_copy *copy)
{
	do
		copy = copy->parent;
	while (copy->parent && is_wrapping_copy(copy));
	return copy;
}

static bool is_inlined_wrapper(const struct match *match)
{
	return match->spot.kind == SPOT_INLINED && is_wrapping_copy(match->spot.copy);
}

static void index_match(struct wrapper_filter *filter, struct match *match)
{
	struct arena *arena = filter->resolver->arena;
	const struct spot *spot = &match->spot;

	if (spot->kind == SPOT_ENTRY)
		*map_place_number(arena, &filter->entries, spot->address) = match;
	if (is_go_wrapper(spot) || is_inlined_wrapper(match))
		return;
	set_add(arena, &filter->real_names, match->function);
	if (spot->kind == SPOT_INLINED)
		*map_place_number(arena, &filter->copies, (uintptr_t)host_of(spot->copy)) = match;
	else if (strchr(full_name(match), '['))
		set_add(arena, &filter->shaped_names, match->function);
}

/*
 * Whether the user named something that is only a wrapper, and may not know that it misses direct
 * calls. A generic name without type arguments covers its instantiations by design, and the
 * runtime's wrappers are not warned of.
 */
static bool was_asked_for_by_name(const struct wrapper_filter *filter, const struct match *wrapper)
{
	const char *asked = filter->point->name;

	return !map_get(&filter->real_names, wrapper->function) &&
	       (!strchr(full_name(wrapper), '[') ||
		(strchr(asked, '[') && !strstr(asked, "[...]"))) &&
	       !after_prefix(wrapper->function, "runtime.");
}

void drop_go_wrappers(struct resolver *resolver, const struct point *point, bool as_glob,
		      struct matches *matches, size_t first)
{
	struct matches own = { .at = matches->at + first, .count = matches->count - first };
	struct wrapper_filter filter = { .resolver = resolver, .point = point };

	vec_each(match, &own)
		if (!match->problem)
			index_match(&filter, match);
	vec_each(match, &own) {
		if (is_inlined_wrapper(match) && map_get(&filter.real_names, match->function))
			drop(&filter, match);
		if (match->problem || !is_go_wrapper(&match->spot))
			continue;
		filter_wrapper(&filter, match);
		if (!as_glob && was_asked_for_by_name(&filter, match))
			remark(resolver, SDTPROBE_WARNING,
			       "%s is a wrapper that Go generated, and direct calls do not pass "
			       "through it",
			       full_name(match));
	}
	vec_keep(match, matches, !map_get_number(&filter.dropped, (uintptr_t)match));
}

static bool is_line_of_wrapper(const struct spot *spot)
{
	return spot->copy && spot->copy->language == LANGUAGE_GO && spot->copy->is_trampoline;
}

void drop_lines_of_go_wrappers(struct spots *spots)
{
	if (vec_find(spot, spots, !is_line_of_wrapper(spot)))
		vec_keep(spot, spots, !is_line_of_wrapper(spot));
}
