// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Go generates wrappers, and a call that passes through one must still count once:
 *
 *	main.(*Stack[int]).Push		adds the dictionary for main.(*Stack[go.shape.int]).Push
 *	main.(*Meter).Read		loads the receiver for main.Meter.Read
 *	main.(*Panel).Read		finds the embedded receiver for the same
 *	main.Meter.Read-fm		is a method value
 *	runtime.memmove.abi0		goes between the two conventions
 *
 * All end in the name of the function that they lead to. A wrapper is dropped if that function is
 * probed as well. Where it was inlined into the wrapper, one of the two is kept.
 */
#include "program/elf/golang.h"
#include "resolve/go.h"

struct sifter {
	struct resolver *resolver;
	const struct point *point;
	struct map entries; /* of struct match, by address */
	struct map copies;  /* the same, by the wrapper's copy that they are inlined in */
	struct map real;    /* the names that more than a wrapper has matched */
	struct map shaped;  /* those of them that have a body of their own, with a dictionary */
	struct map dropped; /* by the address of the match */
};

static struct go_function runtime_facts(const struct spot *spot)
{
	struct go_function facts = {};

	go_function_at(target_go_table(spot->target), spot->entry, &facts);
	return facts;
}

bool is_go_wrapper(const struct spot *spot)
{
	if (spot->kind == SPOT_INLINED || !spot->target->program ||
	    !spot->target->program->go_version)
		return false;
	return (spot->copy && spot->copy->is_trampoline) || runtime_facts(spot).is_wrapper;
}

static const char *full_name(const struct match *match)
{
	return match->spot.copy	    ? match->spot.copy->name
	       : match->spot.symbol ? match->spot.symbol->name
				    : match->function;
}

static bool have_one_method_name(const struct match *wrapper, const struct match *callee)
{
	const char *rest = after_prefix(strrchr(wrapper->function, '.') ?: wrapper->function,
					strrchr(callee->function, '.') ?: callee->function);

	return rest && (!*rest || equal(rest, "-fm"));
}

static bool instantiates(const struct match *wrapper, const struct match *callee)
{
	return strchr(full_name(wrapper), '[') && equal(wrapper->function, callee->function);
}

static bool passes_calls_on(struct sifter *sifter, struct match *wrapper)
{
	SCRATCH(scratch, sifter->resolver->arena);
	struct body body;

	if (!spot_body(scratch, &wrapper->spot, &body))
		return false;
	vec_each(each, &body.instructions) {
		const struct match *callee = map_get_number(&sifter->entries, each->target);

		/* If the function was inlined here, then this is a call that it makes to itself. */
		if (callee && callee != wrapper && have_one_method_name(wrapper, callee) &&
		    !(instantiates(wrapper, callee) &&
		      runtime_facts(&wrapper->spot).has_inlined_calls))
			return true;
	}
	return false;
}

static bool asks_for_registers(const struct resolver *resolver)
{
	return resolver->spec &&
	       vec_find(request, &resolver->spec->requests,
			reads_machine_state(request) ||
				(request->raw && fetch_root(request->raw)->kind == FETCH_ARGUMENT));
}

static void drop(struct sifter *sifter, const struct match *match)
{
	set_add_number(sifter->resolver->arena, &sifter->dropped, (uintptr_t)match);
}

/* The wrapper has a return and all its parameters. Only the copy has lines, and numbers its
 * arguments as the others do. */
static bool needs_the_copy(const struct sifter *sifter)
{
	const struct point *point = sifter->point;

	return point->has_line || point->pattern ||
	       (!point->is_return && asks_for_registers(sifter->resolver));
}

static void sift_wrapper(struct sifter *sifter, struct match *wrapper)
{
	const struct match *copy = map_get_number(&sifter->copies, (uintptr_t)wrapper->spot.copy);

	if (copy && !have_one_method_name(wrapper, copy))
		copy = NULL;
	if (copy ? !instantiates(wrapper, copy) || needs_the_copy(sifter)
		 : passes_calls_on(sifter, wrapper))
		return drop(sifter, wrapper);
	if (copy)
		drop(sifter, copy);
	if (map_get(&sifter->shaped, wrapper->function) && asks_for_registers(sifter->resolver)) {
		remark(sifter->resolver, SDTPROBE_WARNING,
		       "calls of %s through the wrapper %s are missed: it has no dictionary, so "
		       "its registers differ",
		       wrapper->function, full_name(wrapper));
		drop(sifter, wrapper);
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

static void survey(struct sifter *sifter, struct match *match)
{
	struct arena *arena = sifter->resolver->arena;
	const struct spot *spot = &match->spot;

	if (spot->kind == SPOT_ENTRY)
		*map_place_number(arena, &sifter->entries, spot->address) = match;
	if (is_go_wrapper(spot) || is_inlined_wrapper(match))
		return;
	set_add(arena, &sifter->real, match->function);
	if (spot->kind == SPOT_INLINED)
		*map_place_number(arena, &sifter->copies, (uintptr_t)host_of(spot->copy)) = match;
	else if (strchr(full_name(match), '['))
		set_add(arena, &sifter->shaped, match->function);
}

/* Whether the name was one that only a wrapper has. A generic name covers its wrappers by design.
 */
static bool was_named(const struct sifter *sifter, const struct match *wrapper)
{
	const char *asked = sifter->point->name;

	return !map_get(&sifter->real, wrapper->function) &&
	       (!strchr(full_name(wrapper), '[') ||
		(strchr(asked, '[') && !strstr(asked, "[...]"))) &&
	       !after_prefix(wrapper->function, "runtime.");
}

void drop_go_wrappers(struct resolver *resolver, const struct point *point, bool as_glob,
		      struct matches *matches, size_t first)
{
	struct matches own = { .at = matches->at + first, .count = matches->count - first };
	struct sifter sifter = { .resolver = resolver, .point = point };

	vec_each(match, &own)
		if (!match->problem)
			survey(&sifter, match);
	vec_each(match, &own) {
		if (is_inlined_wrapper(match) && map_get(&sifter.real, match->function))
			drop(&sifter, match);
		if (match->problem || !is_go_wrapper(&match->spot))
			continue;
		sift_wrapper(&sifter, match);
		if (!as_glob && was_named(&sifter, match))
			remark(resolver, SDTPROBE_WARNING,
			       "%s is a wrapper that Go generated, and direct calls do not pass "
			       "through it",
			       full_name(match));
	}
	vec_keep(match, matches, !map_get_number(&sifter.dropped, (uintptr_t)match));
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
