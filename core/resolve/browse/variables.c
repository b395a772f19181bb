// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/bind/availability.h"
#include "resolve/bind/members.h"
#include "resolve/browse/browse.h"
#include "resolve/place/places.h"
#include "syntax/filter.h"

#define DEFAULT_FILTER "!__k???tab_* & !__crc_*"

struct lister {
	struct resolver *resolver;
	const struct sdtprobe_list_opts *opts;
	const struct filter *filter;
	struct VEC(const struct sdtprobe_variable *) found;
};

static const char *describe_ranges(const struct scope *scope, const struct variable *variable)
{
	struct arena *arena = scope->resolver->arena;
	const struct function_copy *copy = copy_at_spot(scope->spot);
	const struct function_copy *function;
	struct ranges ranges;
	TEXT(text, arena);

	if (!copy)
		return NULL;
	function = outermost_copy(copy);
	ranges = available_ranges(scope, variable);
	vec_each(range, &ranges) {
		text_separate(&text, ",");
		text_addf(&text, "%jd-%jd", (intmax_t)(range->start - function->entry),
			  (intmax_t)(range->end - function->entry));
	}
	return text.count ? text_format(arena, "%s+[%s]", function->name, text_string(&text))
			  : NULL;
}

static int by_type_and_name(const void *a, const void *b)
{
	const struct sdtprobe_variable *left = *(const struct sdtprobe_variable *const *)a;
	const struct sdtprobe_variable *right = *(const struct sdtprobe_variable *const *)b;

	return strcmp(left->type, right->type) ?: strcmp(left->name, right->name);
}

static void add_variables(struct lister *lister, const struct scope *scope,
			  const struct variables *variables)
{
	struct arena *arena = lister->resolver->arena;

	vec_each(variable, variables) {
		bool is_extern = variable->kind == VARIABLE_GLOBAL;

		if (!filter_passes(lister->filter, variable->name))
			continue;
		vec_push(arena, &lister->found,
			 arena_make(arena, struct sdtprobe_variable, .name = variable->name,
				    .type = type_spelling(variable->type),
				    .unavailable = why_not_shown(scope, variable),
				    .is_parameter = variable->kind == VARIABLE_PARAMETER,
				    .ranges = lister->opts->ranges && !is_extern
						      ? describe_ranges(scope, variable)
						      : NULL,
				    .is_extern = is_extern));
	}
}

static err_t add_members(struct lister *lister, const struct scope *scope,
			 const struct request *request)
{
	struct arena *arena = lister->resolver->arena;
	struct listed_members members = {};
	err_t error = list_members(scope, request, &members);

	if (error)
		return with_context(error, "cannot list the members of '%s' at %s", request->text,
				    spot_describe(arena, scope->spot));
	vec_each(member, &members)
		if (filter_passes(lister->filter, member->name))
			vec_push(arena, &lister->found,
				 arena_make(arena, struct sdtprobe_variable, .name = member->name,
					    .type = type_spelling(member->type),
					    .unavailable = member->unavailable));
	return NULL;
}

static err_t list_spot(struct lister *lister, struct spot *spot, sdtprobe_scope_fn *each,
		       void *data)
{
	struct resolver *resolver = lister->resolver;
	const char *place = target_describe(resolver->arena, spot->target, spot->address, false);
	struct scope scope = { .resolver = resolver,
			       .spot = spot,
			       .may_skip_prologue = true,
			       .stays_in_file = !resolver->spec->requests.count,
			       .used = &(struct variables){} };
	struct variables variables, inlined;

	/* Unoptimised code is probed after its prologue, so that is the place to describe. */
	TRY(scope_variables(&scope, &variables));
	if (vec_find(variable, &variables, variable->location.kind == LOCATION_UNSTORED)) {
		scope_skip_prologue(&scope);
		TRY(scope_variables(&scope, &variables));
	}
	lister->found.count = 0;
	vec_each(request, &resolver->spec->requests)
		TRY(add_members(lister, &scope, request));
	inlined = scope_inlined_variables(&scope);
	vec_each(variable, &inlined)
		if (!vec_find(each, &variables, equal(each->name, variable->name)))
			vec_push(resolver->arena, &variables, *variable);
	if (!resolver->spec->requests.count)
		add_variables(lister, &scope, &variables);
	if (!resolver->spec->requests.count && lister->opts->externs) {
		variables = scope_globals(&scope, NULL);
		add_variables(lister, &scope, &variables);
	}
	vec_sort(&lister->found, by_type_and_name);
	each(&(struct sdtprobe_scope){ .place = place ?: spot_describe(resolver->arena, spot),
				       .file = spot->target->file.path,
				       .variable_count = lister->found.count,
				       .variables = lister->found.at },
	     data);
	return NULL;
}

err_t browse_variables(struct resolver *resolver, const char *point,
		       const struct sdtprobe_list_opts *opts, sdtprobe_scope_fn *each, void *data)
{
	struct probe_spec *spec = arena_alloc(resolver->arena, 1, sizeof(*spec));
	struct lister lister = { .resolver = resolver, .opts = opts };
	struct subjects subjects;
	size_t shown = 0;
	err_t first = NULL;

	TRY(parse_filter(resolver->arena, opts->filter ?: DEFAULT_FILTER, &lister.filter));
	TRY(parse_probe(resolver->arena, point, spec));
	if (spec->condition)
		return syntax_error("a list of variables takes no condition");
	if (spec->point.is_return ||
	    vec_find(each, &spec->requests,
		     each->name || each->suffix_text || each->term->kind == TERM_PARAMS ||
			     each->term->kind == TERM_VARS))
		return syntax_error(
			"variables are listed for a place without %%return, and members "
			"for a place and a value without a name or a type");
	resolver->spec = spec;
	TRY(find_subjects(resolver, &subjects));
	vec_each(subject, &subjects) {
		err_t error = refine_subject(resolver, subject);

		for (size_t i = 0; !error && i < subject->spots.count; i++) {
			err_t problem = list_spot(&lister, &subject->spots.at[i], each, data);

			shown += !problem;
			if (first)
				sdtprobe_error_free(problem);
			first = first ?: problem;
		}
		remarks_flush_sites(&resolver->remarks);
		if (first)
			sdtprobe_error_free(error);
		first = first ?: error;
	}
	if (!shown || !first)
		return first;
	say(resolver->context, SDTPROBE_NOTE, "some places are not shown: %s",
	    error_text(resolver->arena, first));
	return NULL;
}
