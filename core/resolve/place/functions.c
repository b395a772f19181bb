// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the functions that a name or a wildcard means, and makes a subject of each.
 *
 * 1. Search the targets of the set. Then search its "others": needed libraries if nothing
 *    was found, and loaded modules for a plain name in any case. matches.c does the search
 *    within one target.
 * 2. Keep only the matches that fit best, so that "add" means a function of just that name if there
 *    is one, and Cart::add otherwise.
 * 3. Group the matches by function. Code that has several names goes to the preferred one.
 *
 * The middle of the file is for when nothing matches, and works out the most helpful thing to say.
 */
#include "resolve/place/functions.h"

#include "base/match.h"
#include "resolve/place/matches.h"

/* operator*, f(char *) and main.(*T).F look like globs, and are tried as names first. */
static bool may_be_literal(const char *name)
{
	return !is_glob(name) || strpbrk(name, "(<") || strstr(name, "operator") ||
	       strstr(name, "[abi:") || (strchr(name, '[') && strchr(name, '.'));
}

/* The symbol that matched the name, which need not be the one at the spot. It may be NULL. */
static const struct symbol *naming_symbol(const struct match *match)
{
	return match->named_by ?: match->spot.symbol;
}

/*
 * Whether the target's symbols alone have a match. Opening the DWARF of every library would be
 * slow, so this is asked first.
 */
static bool has_symbol_for(struct resolver *resolver, struct target *target,
			   const struct point *point, bool as_glob, bool must_export)
{
	struct resolver quick = *resolver;
	struct matches matches = {};

	quick.symbols_only = true;
	match_in_target(&quick, target, &(struct point){ .name = point->name }, as_glob, &matches);
	return vec_find(match, &matches, !must_export || naming_symbol(match)->is_exported);
}

/*
 * Searches the needed libraries or the loaded modules. Among libraries the first that exports the
 * name wins, with its other builds, as it would in the dynamic loader. Wildcards do not reach into
 * libraries, and reach into modules only if the kernel itself has no match.
 */
static void search_others(struct resolver *resolver, const struct point *point, bool as_glob,
			  struct matches *matches)
{
	struct target_set *set = resolver->targets;
	struct strings files = {};
	struct targets others;

	if (!set->others || equal(point->qualifier, "plt") ||
	    (matches->count && (as_glob || !set->others_count_too)) ||
	    (as_glob && !set->others_count_too))
		return;
	others = set->others(set, name_query(resolver->arena, point->name, as_glob).name);
	vec_each(other, &others) {
		if (matches->count && !set->others_count_too && !(*other)->is_variant)
			break;
		if (!has_symbol_for(resolver, *other, point, as_glob, !set->others_count_too))
			continue;
		match_in_target(resolver, *other, point, as_glob, matches);
		if (matches->count)
			vec_push(resolver->arena, &files, (*other)->name);
	}
	if (files.count && !set->others_count_too)
		remark(resolver, SDTPROBE_NOTE,
		       "%s is not defined in %s: probing it in %s, where calls from every user of "
		       "that file are seen",
		       point->name, set->all.at[0]->name,
		       strings_join(resolver->arena, &files, " and ", SIZE_MAX));
}

static void search_targets(struct resolver *resolver, const struct point *point, bool as_glob,
			   struct matches *matches)
{
	const struct targets *targets = &resolver->targets->all;

	vec_each(target, targets)
		if (target == targets->at || (*target)->is_variant ||
		    equal(point->qualifier, "plt") ||
		    has_symbol_for(resolver, *target, point, as_glob, false))
			match_in_target(resolver, *target, point, as_glob, matches);
	search_others(resolver, point, as_glob, matches);
}

/*
 * Offers every function's name to @near as a suggestion. If @query has a signature, returns the
 * signatures that exist under its name.
 */
static struct strings suggest_functions(struct resolver *resolver, const struct name_query *query,
					struct suggestions *near)
{
	struct strings signatures = {};

	vec_each(target, &resolver->targets->all) {
		struct symbols *symbols = target_symbols(*target);

		vec_each(symbol, &symbols->all) {
			const char *known = symbol->name;

			if (!symbol_is_code(symbol))
				continue;
			if (is_mangled(known) || strchr(known, '.'))
				known = generic_name(resolver->arena,
						     source_name(resolver->arena, known, false));
			if (query->signature && equal(known, query->name))
				vec_push(resolver->arena, &signatures,
					 source_name(resolver->arena, symbol->name, true));
			suggestions_offer(near, known);
			if (known != symbol->name && strrchr(known, ':') &&
			    !strchr(query->text, ':'))
				suggestions_offer(near, strrchr(known, ':') + 1);
		}
	}
	strings_sort_unique(&signatures);
	return signatures;
}

/* Says what was searched, to complete "no function 'f' in ...". */
static const char *describe_search(struct resolver *resolver, const char *others)
{
	const struct target_set *set = resolver->targets;
	struct target *target = set->all.at[0];
	TEXT(text, resolver->arena);

	text_add(&text, set->label ?: target->name);
	if (resolver->opts.no_inlines)
		text_add(&text, " (inlined copies were left out)");
	else if (!target_debuginfo(target))
		text_add(&text, " (symbols only: no debug information found)");
	if (set->all.count > 1)
		text_add(&text, target_set_has_variants(set) ? " or its other builds"
							     : " or its libraries");
	if (others)
		text_addf(&text, " or %s", others);
	if (set->unreadable.count)
		text_addf(&text, " (not searched: %s)",
			  strings_join(resolver->arena, &set->unreadable, "; ", 3));
	return text_string(&text);
}

/* The error for a name that is simply not there, where the best help is a similar one. */
static err_t no_such_function(struct resolver *resolver, const char *name)
{
	struct name_query query = name_query(resolver->arena, name, false);
	struct suggestions near = suggestions_for(resolver->arena, query.name);
	struct strings signatures = suggest_functions(resolver, &query, &near);
	struct target_set *set = resolver->targets;
	err_t error;

	resolver->searched =
		describe_search(resolver, set->suggest_from_others && (may_be_literal(name) ||
								       set->others_count_too)
						  ? set->suggest_from_others(set, &near)
						  : NULL);
	error = fail(SDTPROBE_ENOTFOUND, "no function %s'%s' in %s",
		     may_be_literal(name) ? "" : "matches ", name, resolver->searched);
	if (after_prefix(name, "*0x"))
		return with_hint(error, "an address is written without the star: %s", name + 1);
	if (signatures.count)
		return with_hint(error, "did you mean: %s",
				 strings_join(resolver->arena, &signatures, ", ", 8));
	return with_suggestions(error, &near);
}

/* The error for a function that exists, but not with the version or file given after '@'. */
static err_t wrong_qualifier(struct resolver *resolver, const struct point *point,
			     const struct matches *unqualified)
{
	struct target *target = unqualified->at[0].spot.target;
	struct strings known = {};

	vec_each(match, unqualified) {
		const struct symbol *symbol = naming_symbol(match);
		const struct function_copy *copy =
			match->problem ? NULL : copy_at_spot(&match->spot);
		const char *file = copy ? declaration_of_copy(copy).path : NULL;

		file = file ?: target_source_of_symbol(target, symbol);
		if (symbol && symbol->version)
			vec_push(resolver->arena, &known,
				 text_format(resolver->arena, "%s@%s%s", match->function,
					     symbol->is_default_version ? "@" : "",
					     symbol->version));
		else if (file)
			vec_push(resolver->arena, &known,
				 text_format(resolver->arena, "%s@%s", match->function,
					     base_name(file)));
	}
	strings_sort_unique(&known);
	if (equal(point->qualifier, "plt"))
		return fail(SDTPROBE_ENOTFOUND, "%s has no PLT stub for '%s'",
			    resolver->targets->all.at[0]->name, point->name);
	if (!known.count && !point->is_version)
		return with_context(target_lacks_debuginfo(target),
				    "cannot tell which '%s' is in %s", point->name,
				    point->qualifier);
	return with_hint(
		fail(SDTPROBE_ENOTFOUND, "%s has no '%s' with the %sversion %s%s", target->name,
		     point->name, point->is_default_version ? "default " : "",
		     point->is_version ? "" : "or source file ", point->qualifier),
		"it has: %s",
		known.count ? strings_join(resolver->arena, &known, ", ", 8) : point->name);
}

/*
 * The error for a name without a match. Where the file shows it, this says what the name is
 * instead: data, an import, or a function that was optimised away.
 */
static err_t not_found(struct resolver *resolver, const struct point *point)
{
	const struct targets *targets = &resolver->targets->all;
	struct target *target = targets->at[0];
	const struct symbol *other = symbols_find(target_symbols(target), point->name);
	const struct strings *unreadable = &resolver->targets->unreadable;
	struct matches wider = {};
	const char *gone;

	if (point->qualifier)
		search_targets(resolver, &(struct point){ .name = point->name },
			       !may_be_literal(point->name), &wider);
	if (wider.count)
		return wrong_qualifier(resolver, point, &wider);
	if (other)
		return fail(SDTPROBE_ENOTFOUND, "'%s' in %s is data, not a function", point->name,
			    target->name);
	if (strings_contain(&target_symbols(target)->imports, point->name))
		return with_hint(fail(SDTPROBE_ENOTFOUND,
				      "%s only imports '%s', and no library that it needs was "
				      "found to define it%s%s",
				      target->name, point->name, unreadable->count ? ": " : "",
				      strings_join(resolver->arena, unreadable, "; ", 3)),
				 "give the library with %s, or probe %s@plt",
				 option_name(resolver->context, "sdtprobe_target_opts.file"),
				 point->name);
	gone = optimised_away(resolver, target, point->name);
	if (gone)
		return fail(SDTPROBE_ENOTFOUND,
			    "%s was optimised away: %s has its definition, but no code for it",
			    gone, target->name);
	return no_such_function(resolver, point->name);
}

/* At each address the best name comes first, and so gets the code that aliases share. */
static int by_preference(const void *a, const void *b)
{
	const struct symbol *left = naming_symbol(a), *right = naming_symbol(b);
	vaddr_t left_address = ((const struct match *)a)->spot.address;
	vaddr_t right_address = ((const struct match *)b)->spot.address;

	if (left_address != right_address)
		return COMPARE(left_address, right_address);
	if (!left || !right)
		return COMPARE(!left, !right);
	return symbol_is_preferred(right, left) - symbol_is_preferred(left, right);
}

static int by_name(const void *a, const void *b)
{
	const struct subject *left = a, *right = b;

	return strcmp(left->name, right->name) ?: strcmp(left->group, right->group);
}

/*
 * The subject of the match's function, made on first use. Where each target has a group of its own,
 * functions of one name in different groups are different subjects.
 */
static struct subject *subject_for(struct resolver *resolver, struct map *known,
				   const struct match *match)
{
	struct arena *arena = resolver->arena;
	const char *group = group_for_target(arena, resolver->targets, match->spot.target);
	void **place = map_place(arena, known,
				 resolver->targets->group
					 ? match->function
					 : text_format(arena, "%s %s", group, match->function));

	if (!*place)
		*place = arena_make(arena, struct subject, .name = match->function, .group = group);
	return *place;
}

/* Makes a subject of each function, in the order of their names. */
static void group_matches(struct resolver *resolver, struct matches *matches,
			  struct subjects *subjects)
{
	struct arena *arena = resolver->arena;
	struct VEC(struct subject *) made = {};
	struct map known = {}, taken = {};

	vec_sort(matches, by_preference);
	vec_each(match, matches) {
		const struct spot *spot = &match->spot;
		/*
		 * Each address of a target is taken once. Inlined copies are told apart by the copy
		 * instead, since several may share an address and each is a call.
		 */
		uint64_t key = spot->kind == SPOT_INLINED
				       ? (uintptr_t)spot->copy | UINT64_C(1) << 63
				       : spot->address ^ (uintptr_t)spot->target << 20;
		size_t before = known.count;
		struct subject *subject;

		if (!match->problem && !set_add_number(arena, &taken, key))
			continue;
		subject = subject_for(resolver, &known, match);
		if (known.count > before)
			vec_push(arena, &made, subject);
		if (match->problem)
			subject->problem = match->problem;
		else
			vec_push(arena, &subject->spots, *spot);
	}
	vec_each(subject, &made) {
		drop_forwarders(resolver, *subject);
		sort_spots(&(*subject)->spots);
		vec_push(arena, subjects, **subject);
	}
	vec_sort(subjects, by_name);
}

/* A name without its scope, such as "add" for Cart::add, will do if it fits only one. */
static err_t check_one_scope(struct resolver *resolver, const char *name,
			     const struct matches *matches)
{
	struct strings scopes = {};

	vec_each(match, matches)
		vec_push(resolver->arena, &scopes, match->function);
	strings_sort_unique(&scopes);
	if (scopes.count > 1)
		return with_hint(
			fail(SDTPROBE_ENOTFOUND, "'%s' is ambiguous: it fits several scopes", name),
			"name one of: %s", strings_join(resolver->arena, &scopes, ", ", 20));
	remark(resolver, SDTPROBE_NOTE, "taking '%s' for %s", name, scopes.at[0]);
	return NULL;
}

/*
 * Deals with functions whose code is not theirs alone, or that can be entered elsewhere: adds the
 * thunks that hold a body, and tells the user of the other cases.
 */
static void account_for_shared_code(struct resolver *resolver, struct subjects *subjects)
{
	struct targets targets = {};

	vec_each(subject, subjects)
		vec_each(spot, &subject->spots)
			if (!vec_find(target, &targets, *target == spot->target))
				vec_push(resolver->arena, &targets, spot->target);
	vec_each(target, &targets) {
		add_thunks_with_bodies(resolver, *target, subjects);
		mention_shared_implementations(resolver, *target, subjects);
	}
	vec_each(subject, subjects) {
		mention_folded_functions(resolver, subject);
		mention_handovers(resolver, subject);
	}
}

err_t find_functions(struct resolver *resolver, const struct point *point,
		     struct subjects *subjects)
{
	struct matches matches = {};
	enum fit best = FIT_NONE;

	if (may_be_literal(point->name))
		search_targets(resolver, point, false, &matches);
	resolver_set_wildcard(resolver, !matches.count && is_glob(point->name));
	if (resolver_has_wildcard(resolver))
		search_targets(resolver, point, true, &matches);
	if (resolver->is_hopeless)
		return check_site_count(resolver, SIZE_MAX);
	if (!matches.count)
		return resolver->context->is_side_lookup
			       ? fail(SDTPROBE_ENOTFOUND, "no such function")
			       : not_found(resolver, point);
	vec_each(match, &matches)
		best = MAXIMUM(best, match->fit);
	vec_keep(match, &matches, match->fit == best);
	if (best <= FIT_TAIL)
		TRY(check_one_scope(resolver, point->name, &matches));
	group_matches(resolver, &matches, subjects);
	if (!resolver->context->is_side_lookup)
		account_for_shared_code(resolver, subjects);
	return NULL;
}
