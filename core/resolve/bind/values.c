// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The values of one spot: which there are, under which names, and what has to be left out. A value
 * that was asked for by name must be had, or the probe is refused; only a wildcard may go without
 * $retval. One that $params, $vars or a default brought in is left out with a message.
 */
#include "resolve/bind/values.h"

#include "model/names.h"
#include "resolve/bind/arguments_and_result.h"
#include "resolve/bind/ask_engine.h"
#include "resolve/bind/availability.h"
#include "resolve/bind/binder.h"
#include "resolve/bind/conditions.h"
#include "resolve/bind/location_quirks.h"
#include "resolve/bind/operand_symbols.h"
#include "resolve/bind/other_tools.h"
#include "resolve/bind/select.h"
#include "resolve/bind/syscall_arguments.h"
#include "resolve/bind/terms.h"
#include "resolve/bind/value_names.h"

/* A marker has at most 12, unless its file is damaged. */
#define MOST_OPERANDS_BOUND 128

/* For the values that nobody wrote a term for. */
static const struct term some_variable = { .kind = TERM_VARIABLE };
static const struct term some_operand = { .kind = TERM_ARGUMENT };
static const struct term the_result = { .kind = TERM_RETVAL };

static void add_remark(struct binder *binder, enum sdtprobe_level level, const char *topic,
		       const char *text)
{
	vec_push(binder->arena, &binder->remarks,
		 (struct pending_remark){ level, topic ?: text, text });
}

static bool has_value(const struct binder *binder, const char *name)
{
	return vec_find(value, &binder->site.values, equal(value->name, name)) ||
	       vec_find(value, &binder->of_start,
			value->role == ROLE_SHOWN && equal(value->name, name));
}

static bool is_name_reserved_by_user(const struct binder *binder, const char *name)
{
	return vec_find(request, &binder->resolver->spec->requests, equal(request->name, name));
}

const char *unused_name(struct binder *binder, const char *wanted)
{
	struct arena *arena = binder->arena;
	const char *name = clean_name(arena, wanted, "", LONGEST_FIELD_NAME);

	for (unsigned int n = 1; has_value(binder, name) || is_reserved_field(name) ||
				 is_name_reserved_by_user(binder, name);
	     n++)
		name = clean_name(arena, wanted, text_format(arena, "_%u", n), LONGEST_FIELD_NAME);
	return name;
}

/* perf's: the last member; a variable with its type, as in s_string; else argN by position. */
static const char *default_name(struct binder *binder, const struct request *request)
{
	bool is_question = binder->resolver->policy.is_question;
	const struct term *term = request->term;

	if (term->kind == TERM_VARIABLE && request->suffix_text &&
	    request->presentation != AS_WHOLE)
		return text_format(binder->arena, "%s_%s", term->name, request->suffix_text);
	while (term->kind == TERM_INDEX || term->kind == TERM_INDIRECTION ||
	       term->kind == TERM_ADDRESS_OF || term->kind == TERM_CAST)
		term = term->operand;
	if (is_step(term) || term->kind == TERM_VARIABLE)
		return term->name;
	if (term->kind == TERM_CALLER || term->kind == TERM_BACKTRACE ||
	    (term->kind >= TERM_ERRNO && term->kind <= TERM_DURATION) ||
	    (term->kind == TERM_ARGUMENT && binder->scope.spot->marker) ||
	    (is_question && (term->kind <= TERM_RETVAL || term->kind == TERM_COMM)))
		return term->name + strlen("$");
	return text_format(binder->arena, "arg%zu",
			   is_question
				   ? binder->position + 1
				   : binder->site.values.count + binder->site.left_out.count + 1);
}

static err_t add_if_capturable(struct binder *binder, struct value value)
{
	struct resolver *resolver = binder->resolver;
	struct capture capture = { .value = &value,
				   .site = &binder->site,
				   .remarks = &resolver->remarks };

	value.max_bytes = resolver->policy.max_bytes;
	value.is_unasked = binder->is_unasked;
	value.role = value.role ?: binder->role;
	value.position = binder->position;
	TRY(bind_to_target(&binder->scope, &value));
	TRY(resolver->engine->check_capture(resolver->engine, &capture));
	if (capture.caveat)
		add_remark(binder, SDTPROBE_NOTE, NULL, capture.caveat);
	vec_push(binder->arena, &binder->site.values, value);
	return NULL;
}

/*
 * argv:string[2] is two values, argv_0 and argv_1: no reader of recordings can parse such an array.
 */
static err_t add_each_string(struct binder *binder, const struct value *array)
{
	unsigned int word = binder->site.machine.word_size;
	const struct expr *first = array->expr;
	struct arena *arena = binder->arena;

	for (unsigned int i = 0; i < array->storage.count; i++) {
		const struct expr *pointer =
			load_at(arena, first->operands[0], (int64_t)i * word, word, first->is_user);
		struct value element = *array;

		element.name = unused_name(binder, text_format(arena, "%s_%u", array->name, i));
		element.expr = expr_load(arena, pointer, 1);
		element.storage = (struct storage){ .kind = array->storage.kind };
		TRY(add_if_capturable(binder, element));
	}
	return NULL;
}

static err_t add_value(struct binder *binder, const struct value *value)
{
	return is_string_storage(&value->storage) && value->storage.count &&
			       value->expr->kind == EXPR_LOAD
		       ? add_each_string(binder, value)
		       : add_if_capturable(binder, *value);
}

/* The probe of an inlined call may stand a few instructions in, past a write to a parameter. */
static bool may_differ_from_argument(const struct spot *spot, const struct variable *variable)
{
	int number = register_holding(&variable->location);

	return spot->kind == SPOT_INLINED && variable->kind == VARIABLE_PARAMETER &&
	       (variable->location.may_be_changed ||
		(number != NO_REGISTER && (spot->start.clobbered >> number & 1)));
}

err_t add_bound(struct binder *binder, err_t error, const struct value *value)
{
	const char *name = value->name;
	struct arena *arena = binder->arena;
	struct variables used = binder->used;

	binder->used = (struct variables){};
	binder->met_unstored |= !!vec_find(each, &used,
					   each->kind == VARIABLE_PARAMETER &&
						   is_in_unfilled_slot(&each->location));
	TRY(error ?: add_value(binder, value));
	if (vec_find(each, &used, may_differ_from_argument(binder->scope.spot, each)))
		add_remark(
			binder, SDTPROBE_WARNING, text_format(arena, "changed %s", name),
			text_format(arena,
				    "'%s' may not be what the caller passed: the inlined copy at "
				    "%s seems to change it, perhaps before that place",
				    name, spot_describe(arena, binder->scope.spot)));
	return NULL;
}

static err_t add_path(struct binder *binder, const struct request *request,
		      const struct variable *root, const char *name)
{
	struct value value = { .name = name };
	err_t error;

	vec_push(binder->arena, &binder->used, *root);
	error = add_bound(binder, bind_path(&binder->scope, request, root, &value), &value);
	if (!error || !binder->resolver->policy.shows_contents || binder->scope.prefers_numbers ||
	    request->is_at_return)
		return error;
	/* In a 32-bit process, for one, a reference may be all that can be read. */
	sdtprobe_error_free(error);
	binder->scope.prefers_numbers = true;
	error = add_path(binder, request, root, name);
	binder->scope.prefers_numbers = false;
	return error;
}

static err_t add_expression(struct binder *binder, const struct request *request, const char *name)
{
	struct value value = { .name = name };

	return add_bound(binder, bind_expression(&binder->scope, *request, &value), &value);
}

/* Consumes @error, and does nothing without one. */
static void leave_out_on_error(struct binder *binder, const char *name, err_t error)
{
	struct arena *arena = binder->arena;

	if (!error)
		return;
	vec_push(arena, &binder->site.left_out, name);
	add_remark(binder, SDTPROBE_NOTE, text_format(arena, "left out %s", name),
		   text_format(arena, "left out '%s' at %s: %s", name,
			       spot_describe(arena, binder->scope.spot), error_text(arena, error)));
}

static err_t add_operand(struct binder *binder, size_t number, const char *name)
{
	struct variable operand;

	TRY(find_operand(&binder->scope, number, &operand));
	return add_path(binder, &(struct request){ .term = &some_operand }, &operand, name);
}

static void add_operands(struct binder *binder)
{
	const char *text = binder->scope.spot->marker->operands;
	size_t count = parse_marker_operands(binder->arena, binder->site.arch, text).count;

	for (size_t number = 1; number <= MINIMUM(count, MOST_OPERANDS_BOUND); number++) {
		const char *name = text_format(binder->arena, "arg%zu", number);

		if (!has_value(binder, name))
			leave_out_on_error(binder, name, add_operand(binder, number, name));
	}
}

static bool leads_to_chars(const struct type *type, enum type_kind kind)
{
	return type && type->kind == kind && type_inner(type)->kind == TYPE_CHAR;
}

/* For a variable that was not asked for by name. In a trace, a char * is shown as its string. */
static void add_unasked(struct binder *binder, const struct term *term,
			const struct variable *variable, const char *wanted)
{
	const struct request plain = { .term = term };
	static const struct request string = {
		.term = &some_variable, .suffix = { { .kind = STORE_STRING }, SHOW_STRING }
	};
	const char *risk = binder->site.is_kernel ? NULL : binder->resolver->engine->string_risk;
	const struct policy *policy = &binder->resolver->policy;
	bool is_text = (policy->shows_defaults || policy->is_question) &&
		       leads_to_chars(variable->type, TYPE_POINTER);
	/* A question's plain values are strings already, where that is best. */
	bool asks_for_string = is_text && !risk && !policy->is_question;
	const char *name = unused_name(binder, wanted);

	binder->scope.stays_in_file = true;
	if (risk && is_text)
		add_remark(
			binder, SDTPROBE_NOTE, NULL,
			text_format(binder->arena, "showing char pointers as addresses: %s", risk));
	if (risk && leads_to_chars(variable->type, TYPE_ARRAY))
		leave_out_on_error(binder, name, fail(SDTPROBE_EUNSAFE, "%s", risk));
	else if (!asks_for_string || failed(add_path(binder, &string, variable, name)))
		leave_out_on_error(binder, name, add_path(binder, &plain, variable, name));
	binder->scope.stays_in_file = binder->resolver->policy.is_hurried;
}

/* $params, or with @locals_too $vars. */
static err_t add_variables(struct binder *binder, bool locals_too)
{
	const struct spot *spot = binder->scope.spot;
	/* A wrapper's own parameter only leads to the call's. Scripts expect it from --trace. */
	bool omits_first = binder->resolver->policy.is_question && wraps_system_call(spot) &&
			   is_at_entry(spot);
	struct variables variables;

	if (spot->marker && !locals_too) {
		add_operands(binder);
		return NULL;
	}
	TRY(scope_variables(&binder->scope, &variables));
	if (spot->copy && spot->copy->lacks_types && language_of_copy(spot->copy)->may_be_assembler)
		add_remark(binder, SDTPROBE_NOTE, "no parameters",
			   text_format(binder->arena,
				       "the debug information names no parameters of %s: ask for "
				       "$arg1, $arg2...",
				       spot->copy->name));
	vec_each(variable, &variables)
		if ((locals_too || variable->kind == VARIABLE_PARAMETER) &&
		    !(omits_first && variable == variables.at) &&
		    !has_value(binder, variable->name) &&
		    !is_name_reserved_by_user(binder, variable->name))
			add_unasked(binder, &some_variable, variable, variable->name);
	return NULL;
}

/* A copy of @term in which @step, and what it applies to, have become one variable. */
static const struct term *with_root_at(struct arena *arena, const struct term *term,
				       const struct term *step)
{
	struct term copy = *term;

	if (term == step)
		return &some_variable;
	copy.operand = with_root_at(arena, term->operand, step);
	return arena_copy(arena, &copy, sizeof(copy));
}

/*
 * Finds the variable that a request starts from. main.Counter may be a package's, and not a member.
 */
static err_t find_root(struct binder *binder, struct request *request, struct variable *root)
{
	const struct term *step = term_first_step(request->term);
	const char *name = term_root(request->term)->name;
	err_t error;

	if (step && step->kind == TERM_MEMBER && spot_language(binder->scope.spot)->has_packages &&
	    !failed(scope_find_variable(
		    &binder->scope, text_format(binder->arena, "%s.%s", name, step->name), root))) {
		request->term = with_root_at(binder->arena, request->term, step);
		return NULL;
	}
	error = scope_find_variable(&binder->scope, name, root);
	return error && !binder->resolver->policy.is_hurried
		       ? with_hint_for_other_tools(binder->resolver, request, error)
		       : error;
}

static err_t add_variable_request(struct binder *binder, struct request request, const char *name)
{
	struct resolver *resolver = binder->resolver;
	struct variable root;
	const char *lines;
	err_t error;

	TRY(find_root(binder, &request, &root));
	error = add_path(binder, &request, &root, name);
	if (!error || resolver->policy.is_hurried || binder->scope.start ||
	    !why_uncapturable(binder->arena, resolver->engine, &root.location, root.type))
		return error;
	lines = available_lines(&binder->scope, &root);
	if (lines)
		return with_hint(error, "it is available on %s", lines);
	if (binder->scope.spot->kind == SPOT_INLINED)
		return with_hint(error, "that is an inlined copy, and %s leaves those out",
				 option_name(resolver->context, "sdtprobe_plan_opts.no_inlines"));
	return error;
}

static err_t add_raw_request(struct binder *binder, const struct request *request, const char *name)
{
	const struct resolver *resolver = binder->resolver;
	struct value value = { .name = name };
	err_t error = bind_raw_term(&binder->scope, request, &value) ?: add_value(binder, &value);

	/* Under a wildcard, a function without a result is still worth its return probe. */
	if (!resolver->policy.skips_failures || !resolver->spec->point.is_return ||
	    request->term->kind == TERM_DEREFERENCE ||
	    term_root(request->term)->kind != TERM_RETVAL)
		return error;
	leave_out_on_error(binder, name, error);
	return NULL;
}

static err_t add_request(struct binder *binder, const struct request *request)
{
	enum term_kind root = term_root(request->term)->kind;
	const char *name;

	if (root == TERM_PARAMS && binder->resolver->policy.skips_failures) {
		leave_out_on_error(binder, "$params", add_variables(binder, false));
		return NULL;
	}
	if (root == TERM_PARAMS || root == TERM_VARS)
		return add_variables(binder, root == TERM_VARS);
	name = request->name ?: unused_name(binder, default_name(binder, request));
	if (has_value(binder, name))
		return fail(SDTPROBE_ESYNTAX, "the argument name '%s' is used twice", name);
	if (root == TERM_BACKTRACE)
		return add_value(
			binder,
			&(struct value){
				.name = name,
				.shape = arena_make(binder->arena, struct shape,
						    .kind = SHAPE_BACKTRACE,
						    .most = binder->resolver->policy.max_stack) });
	if (request->is_beyond_perf || request->length ||
	    (request->presentation && root != TERM_VARIABLE))
		return add_expression(binder, request, name);
	return root == TERM_VARIABLE ? add_variable_request(binder, *request, name)
				     : add_raw_request(binder, request, name);
}

err_t add_asked(struct binder *binder, const struct request *request, unsigned int position)
{
	err_t error;

	binder->position = position;
	binder->is_unasked = request->term->kind == TERM_PARAMS || request->term->kind == TERM_VARS;
	error = add_request(binder, request);
	binder->is_unasked = false;
	return error ? with_context(error, "cannot record '%s' at %s", request->text,
				    spot_describe(binder->arena, binder->scope.spot))
		     : NULL;
}

void add_result(struct binder *binder)
{
	struct variable result;

	if (!failed(find_result(&binder->scope, ALL_RESULTS, &result)) &&
	    (!result.type || result.type->kind != TYPE_VOID))
		add_unasked(binder, &the_result, &result, "retval");
}

/* A marker has its operands, except as keys. A trace also shows parameters, or a result. */
void add_defaults(struct binder *binder)
{
	const struct policy *policy = &binder->resolver->policy;
	struct spot *spot = binder->scope.spot;

	if (!policy->shows_defaults && (!spot->marker || policy->is_question))
		return;
	binder->is_unasked = true;
	if (spot->marker)
		add_operands(binder);
	else if (is_at_return(spot))
		add_result(binder);
	else if (failed(add_variables(binder, false)))
		add_remark(binder, SDTPROBE_NOTE, NULL,
			   text_format(binder->arena,
				       "no debug information names the parameters in %s: ask for "
				       "$arg1, $arg2...",
				       spot->target->name));
	binder->is_unasked = false;
}

err_t add_operands_from(struct binder *binder, const struct values *values)
{
	for (size_t i = binder->site.values.count; i < values->count; i++) {
		values->at[i].name = unused_name(binder, "condition");
		TRY(add_bound(binder, NULL, &values->at[i]));
	}
	return NULL;
}

err_t add_condition(struct binder *binder, const struct request *request, const struct term *term)
{
	struct values all = {};
	err_t error;

	vec_each(value, &binder->site.values)
		vec_push(binder->arena, &all, *value);
	error = bind_condition(&binder->scope, term, &all, &binder->site.condition);
	error = error ? add_bound(binder, error, &(struct value){})
		      : add_operands_from(binder, &all);
	return error ? cannot_test(binder, request, error) : NULL;
}

err_t cannot_test(const struct binder *binder, const struct request *condition, err_t error)
{
	return with_context(error, "cannot test '%s' at %s", condition->text,
			    spot_describe(binder->arena, binder->scope.spot));
}

static err_t add_quantity(struct binder *binder, const struct request *request,
			  enum value_role role)
{
	struct value value = { .name = unused_name(binder, "quantity"), .role = role };
	err_t error = add_bound(binder, bind_quantity(&binder->scope, *request, &value), &value);

	return error ? with_context(error, "cannot count '%s' at %s", request->text,
				    spot_describe(binder->arena, binder->scope.spot))
		     : NULL;
}

err_t add_quantities(struct binder *binder)
{
	const struct probe_spec *spec = binder->resolver->spec;

	if (spec->sum)
		TRY(add_quantity(binder, spec->sum, ROLE_SUM));
	return spec->sample ? add_quantity(binder, spec->sample, ROLE_SAMPLE) : NULL;
}

struct site site_at(const struct spot *spot)
{
	struct target *target = spot->target;
	struct site site = { .file = &target->file,
			     .arch = target->arch,
			     .machine = target->machine,
			     .is_kernel = target->is_kernel,
			     .address = spot->address,
			     .is_return_probe = spot->kind == SPOT_RETURN };

	if (target->kind->has_file_offsets) {
		site.is_at_fixed_address = target->program->binary->header.e_type == ET_EXEC;
		binary_offset_of(target->program->binary, spot->address, &site.offset);
	}
	return site;
}

void binder_start(struct binder *binder, struct resolver *resolver, struct spot *spot,
		  bool has_conventional_entry)
{
	*binder = (struct binder){
		.scope = { .resolver = resolver,
			   .spot = spot,
			   .may_skip_prologue = !probe_has(resolver->spec, needs_true_entry),
			   .has_conventional_entry = has_conventional_entry,
			   .stays_in_file = resolver->policy.is_hurried,
			   .used = &binder->used },
		.resolver = resolver,
		.arena = resolver->arena,
		.site = site_at(spot),
	};
}

err_t binder_run(struct binder *binder, bind_fn *bind, void *data, struct site *site)
{
	struct resolver *resolver = binder->resolver;
	struct spot *spot = binder->scope.spot;
	err_t error = bind(binder, data);

	if (binder->met_unstored && binder->scope.may_skip_prologue) {
		const char *entry = spot_describe(resolver->arena, spot);

		sdtprobe_error_free(error);
		if (scope_skip_prologue(&binder->scope))
			remark(resolver, SDTPROBE_DETAIL,
			       "probing %s after its prologue, which stores the arguments", entry);
		binder->site = site_at(spot);
		binder->remarks.count = 0;
		error = bind(binder, data);
	}
	TRY(error);
	if (spot->stand_in && vec_find(value, &binder->site.values, value->role < ROLE_FRAME))
		remark_on_site(resolver, SDTPROBE_WARNING, "stand-in",
			       "line %u has no code at %s, so values there are those from %s it",
			       spot->line, spot_describe(resolver->arena, spot),
			       spot->stand_in > spot->line ? "after" : "a statement before");
	vec_each(pending, &binder->remarks)
		remark_on_site(resolver, pending->level, pending->topic, "%s", pending->text);
	site->values = binder->site.values;
	site->left_out = binder->site.left_out;
	site->condition = binder->site.condition;
	site->carried = binder->site.carried;
	return NULL;
}

static err_t bind_alone(struct binder *binder, UNUSED void *data)
{
	const struct probe_spec *spec = binder->resolver->spec;
	struct request condition;
	err_t error;

	if (probe_has(spec, mentions_at_return))
		return lacks_pairs(&binder->scope, "@return");
	if (!spec->requests.count)
		add_defaults(binder);
	vec_each(request, &spec->requests)
		TRY(add_asked(binder, request, request - spec->requests.at));
	TRY(add_quantities(binder));
	if (!spec->condition)
		return NULL;
	condition = *spec->condition;
	error = expand_request(&binder->scope, &condition);
	return error ? cannot_test(binder, &condition, error)
		     : add_condition(binder, &condition, condition.term);
}

err_t bind_values(struct resolver *resolver, struct spot *spot, bool has_conventional_entry,
		  struct site *site)
{
	struct binder binder;

	binder_start(&binder, resolver, spot, has_conventional_entry);
	return binder_run(&binder, bind_alone, NULL, site);
}
