// SPDX-License-Identifier: LGPL-2.1-or-later
/* The arguments of one spot: what was asked for, under which names, and what had to be left out. */
#include "engine/tracefs/spelling.h"
#include "resolve/bind/fetches.h"
#include "resolve/bind/other_tools.h"
#include "resolve/bind/scope.h"
#include "resolve/place/markers.h"

struct note {
	const char *topic; /* notes on one topic are said once for a function */
	const char *text;
	enum sdtprobe_level level;
};

struct binder {
	struct resolver *resolver;
	struct spot *spot;
	struct VEC(struct note)
		notes; /* kept back until it is clear that the spot stays where it is */
	bool met_unstored;
};

static void add_note(struct binder *binder, const char *topic, const char *text)
{
	vec_push(binder->resolver->arena, &binder->notes,
		 (struct note){ topic ?: text, text, SDTPROBE_NOTE });
}

static bool has_argument(const struct spot *spot, const char *name)
{
	return vec_find(argument, &spot->arguments, equal(argument->name, name));
}

static bool is_asked_for(const struct binder *binder, const char *name)
{
	return vec_find(request, &binder->resolver->spec->requests, equal(request->name, name));
}

static const char *free_name(struct binder *binder, const char *wanted)
{
	struct arena *arena = binder->resolver->arena;
	const char *name = clean_name(arena, wanted, "", LONGEST_FIELD_NAME);

	for (unsigned int n = 1; has_argument(binder->spot, name) || is_reserved_field(name) ||
				 is_asked_for(binder, name);
	     n++)
		name = clean_name(arena, wanted, text_format(arena, "_%u", n), LONGEST_FIELD_NAME);
	return name;
}

/* perf's: the last member; a variable with its type, as in s_string; else argN by position. */
static const char *default_name(struct binder *binder, const struct request *request)
{
	struct arena *arena = binder->resolver->arena;

	for (size_t i = request->steps.count; i--;)
		if (request->steps.at[i].name)
			return request->steps.at[i].name;
	if (request->kind == REQUEST_VARIABLE && request->cast_text && !request->steps.count)
		return text_format(arena, "%s_%s", request->variable, request->cast_text);
	if (request->kind == REQUEST_VARIABLE)
		return request->variable;
	if (request->raw->kind == FETCH_CALLER)
		return "caller";
	if (request->raw->kind == FETCH_ARGUMENT && binder->spot->marker)
		return request->variable + 1;
	return text_format(arena, "arg%zu",
			   binder->spot->arguments.count + binder->spot->left_out.count + 1);
}

/* No reader can parse the kernel's string arrays, so each string gets a field. */
static err_t add_strings(struct binder *binder, const struct argument *array)
{
	struct arena *arena = binder->resolver->arena;

	if (array->fetch->kind != FETCH_MEMORY)
		return fail(SDTPROBE_EREFUSED, "an array must be read from memory");
	for (unsigned int i = 0; i < array->storage.count; i++) {
		struct argument element = *array;
		struct fetch *pointer = arena_copy(arena, array->fetch, sizeof(*pointer));

		pointer->number = wrapping_add(
			pointer->number, (int64_t)i * binder->spot->target->machine.word_size);
		element.name = free_name(binder, text_format(arena, "%s_%u", array->name, i));
		element.fetch = fetch_memory(arena, pointer, 0);
		element.storage = (struct storage){ .kind = array->storage.kind };
		TRY(finish_argument(binder->resolver, binder->spot, &element));
		vec_push(arena, &binder->spot->arguments, element);
	}
	return NULL;
}

static err_t add_argument(struct binder *binder, struct argument *argument)
{
	struct resolver *resolver = binder->resolver;
	const struct display *display = &argument->display;

	if (is_string_storage(&argument->storage) && argument->storage.count)
		return add_strings(binder, argument);
	TRY(finish_argument(resolver, binder->spot, argument));
	if (argument->storage.kind == STORE_BITFIELD &&
	    (display->kind == SHOW_SIGNED || display->is_signed) &&
	    resolver->opts.purpose == SDTPROBE_FOR_EVENTS)
		add_note(binder, NULL,
			 text_format(resolver->arena,
				     "'%s' is signed, but the kernel records its %u bits as "
				     "unsigned; a trace and the plugin show the sign",
				     argument->name, display->bits));
	vec_push(resolver->arena, &binder->spot->arguments, *argument);
	return NULL;
}

static bool may_differ_from_argument(const struct spot *spot, const struct variable *value)
{
	const struct fetch *base = value->location.operand.base;
	int number = base && value->location.kind == LOCATION_VALUE && base->kind == FETCH_REGISTER
			     ? arch_register_number(spot->target->arch, base->name)
			     : -1;

	return spot->kind == SPOT_INLINED && value->kind == VARIABLE_PARAMETER &&
	       (value->location.may_be_changed ||
		(number >= 0 && (spot->start.clobbered >> number & 1)));
}

static void warn_of_change(struct binder *binder, const char *name)
{
	struct arena *arena = binder->resolver->arena;

	add_note(binder, text_format(arena, "changed %s", name),
		 text_format(arena,
			     "'%s' may not be what the caller passed: the inlined copy at %s seems "
			     "to change "
			     "it, perhaps before that place",
			     name, spot_describe(arena, binder->spot)));
	vec_last(&binder->notes)->level = SDTPROBE_WARNING;
}

static err_t add_value(struct binder *binder, const struct request *request,
		       const struct variable *value, const char *name)
{
	struct argument argument = { .name = name };

	binder->met_unstored |=
		value->kind == VARIABLE_PARAMETER && value->location.kind == LOCATION_UNSTORED;
	TRY(fetch_value(binder->resolver, binder->spot, request, value, &argument));
	TRY(add_argument(binder, &argument));
	if (may_differ_from_argument(binder->spot, value))
		warn_of_change(binder, name);
	return NULL;
}

static void leave_out(struct binder *binder, const char *name, err_t error)
{
	struct arena *arena = binder->resolver->arena;

	if (!error)
		return;
	vec_push(arena, &binder->spot->left_out, name);
	add_note(binder, text_format(arena, "left out %s", name),
		 text_format(arena, "left out '%s' at %s: %s", name,
			     spot_describe(arena, binder->spot), error_text(arena, error)));
}

static void add_operands(struct binder *binder)
{
	struct arena *arena = binder->resolver->arena;
	size_t count = parse_marker_operands(arena, binder->spot->target->arch,
					     binder->spot->marker->operands)
			       .count;

	for (size_t number = 1; number <= MINIMUM(count, MOST_FIELDS); number++) {
		const char *name = text_format(arena, "arg%zu", number);
		struct variable value;

		if (!has_argument(binder->spot, name))
			leave_out(binder, name,
				  marker_argument(binder->resolver, binder->spot, number, &value)
					  ?: add_value(binder,
						       &(struct request){ .kind = REQUEST_RAW },
						       &value, name));
	}
}

static bool leads_to_chars(const struct type *type, enum type_kind kind)
{
	return type && type->kind == kind && type_inner(type)->kind == TYPE_CHAR;
}

/* For a value that was not asked for by name. */
static void add_shown(struct binder *binder, const struct variable *variable, const char *wanted,
		      bool text_as_string)
{
	static const char risk[] =
		"a long string makes the kernel warn, and panic_on_warn or warn_limit is set";
	static const struct request plain = { .kind = REQUEST_VARIABLE };
	static const struct request string = { .kind = REQUEST_VARIABLE,
					       .cast = { { .kind = STORE_STRING }, SHOW_STRING } };
	bool is_risky = binder->resolver->targets->abilities->panics_on_warning &&
			!binder->spot->target->is_kernel;
	bool is_text = text_as_string && leads_to_chars(variable->type, TYPE_POINTER);
	const char *name = free_name(binder, wanted);

	if (is_risky && is_text)
		add_note(binder, NULL,
			 text_format(binder->resolver->arena,
				     "showing char pointers as addresses: %s", risk));
	if (is_risky && leads_to_chars(variable->type, TYPE_ARRAY))
		leave_out(binder, name, fail(SDTPROBE_EUNSAFE, "%s", risk));
	else if (is_risky || !is_text || failed(add_value(binder, &string, variable, name)))
		leave_out(binder, name, add_value(binder, &plain, variable, name));
}

static err_t add_variables(struct binder *binder, bool locals_too)
{
	struct resolver *resolver = binder->resolver;
	struct variables variables;

	if (binder->spot->marker && !locals_too) {
		add_operands(binder);
		return NULL;
	}
	TRY(spot_variables(resolver, binder->spot, &variables));
	if (binder->spot->copy && binder->spot->copy->lacks_types &&
	    binder->spot->copy->language == LANGUAGE_C)
		add_note(binder, "no parameters",
			 text_format(resolver->arena,
				     "the debug information names no parameters of %s: ask for "
				     "$arg1, $arg2...",
				     binder->spot->copy->name));
	vec_each(variable, &variables)
		if ((locals_too || variable->kind == VARIABLE_PARAMETER) &&
		    !has_argument(binder->spot, variable->name) &&
		    !is_asked_for(binder, variable->name))
			add_shown(binder, variable, variable->name,
				  resolver->opts.purpose == SDTPROBE_FOR_TRACE);
	return NULL;
}

/* main.Counter reads like a member, but in Go it is a package's variable. */
static bool is_of_package(struct binder *binder, const struct request *request,
			  struct request *rest, struct variable *variable)
{
	const struct step *first = request->steps.at;

	if (!request->steps.count || first->kind != STEP_MEMBER ||
	    spot_language(binder->spot) != LANGUAGE_GO)
		return false;
	*rest = *request;
	rest->steps.at++;
	rest->steps.count--;
	return !failed(spot_find_variable(
		binder->resolver, binder->spot,
		text_format(binder->resolver->arena, "%s.%s", request->variable, first->name),
		variable));
}

static err_t add_named(struct binder *binder, const struct request *request)
{
	struct resolver *resolver = binder->resolver;
	struct argument argument = {
		.name = request->name ?: free_name(binder, default_name(binder, request))
	};
	struct variable variable;
	struct request rest;
	const char *lines;
	err_t error;

	if (has_argument(binder->spot, argument.name))
		return fail(SDTPROBE_ESYNTAX, "the argument name '%s' is used twice",
			    argument.name);
	if (request->kind == REQUEST_RAW) {
		error = fetch_raw(resolver, binder->spot, request, &argument)
				?: add_argument(binder, &argument);
		/* Under a wildcard, a function without a result is still worth its return probe. */
		if (!resolver->is_wildcard || request->raw->kind != FETCH_RETVAL ||
		    !resolver->spec->point.is_return)
			return error;
		leave_out(binder, argument.name, error);
		return NULL;
	}
	if (is_of_package(binder, request, &rest, &variable))
		request = &rest;
	else if ((error = spot_find_variable(resolver, binder->spot, request->variable, &variable)))
		return resolver->is_wildcard ? error : with_habit_hint(resolver, request, error);
	error = add_value(binder, request, &variable, argument.name);
	if (!error || resolver->is_wildcard || !why_unfetchable(&variable.location, variable.type))
		return error;
	lines = spot_available_lines(resolver, binder->spot, &variable);
	if (lines)
		return with_hint(error, "it is available on %s", lines);
	if (binder->spot->kind == SPOT_INLINED)
		return with_hint(error, "that is an inlined copy, and %s leaves those out",
				 option_name(resolver->context, "sdtprobe_plan_opts.no_inlines"));
	return error;
}

static void add_defaults(struct binder *binder)
{
	struct resolver *resolver = binder->resolver;
	struct spot *spot = binder->spot;
	struct variable result;

	if (spot->marker)
		return add_operands(binder);
	if (resolver->opts.purpose != SDTPROBE_FOR_TRACE)
		return;
	if (!is_at_return(spot)) {
		if (failed(add_variables(binder, false)))
			add_note(binder, NULL,
				 text_format(resolver->arena,
					     "no debug information names the parameters in %s: ask "
					     "for $arg1, $arg2...",
					     spot->target->name));
	} else if (!failed(spot_result(resolver, spot, &result)) &&
		   (!result.type || result.type->kind != TYPE_VOID)) {
		add_shown(binder, &result, "retval", true);
	}
}

static void add_hidden(struct binder *binder, const char *name, const char *source)
{
	struct arena *arena = binder->resolver->arena;
	unsigned int word = binder->spot->target->machine.word_size;

	vec_push(arena, &binder->spot->arguments,
		 (struct argument){ .name = name,
				    .fetch = fetch_register(arena, source),
				    .storage = { .kind = STORE_HEX, .size = word },
				    .display = { .kind = SHOW_HEX, .bits = 8 * word } });
}

/* A call's entry and return share a stack pointer; in Go, where stacks move, a goroutine. */
static void add_pairing(struct binder *binder)
{
	const struct arch *arch = binder->spot->target->arch;

	if (spot_language(binder->spot) != LANGUAGE_GO)
		add_hidden(binder, FRAME_FIELD, arch->stack_pointer);
	else if (arch->goroutine_register && binder->spot->target->program->go_version >= 17)
		add_hidden(binder, FLOW_FIELD, arch->goroutine_register);
}

static err_t bind_here(struct binder *binder)
{
	const struct probe_spec *spec = binder->resolver->spec;
	struct spot *spot = binder->spot;

	spot->arguments = (struct arguments){};
	spot->left_out = (struct strings){};
	binder->notes.count = 0;
	if (binder->resolver->opts.purpose == SDTPROBE_FOR_LATENCY) {
		add_pairing(binder);
		return NULL;
	}
	if (!spec->requests.count)
		add_defaults(binder);
	vec_each(request, &spec->requests) {
		err_t error = request->kind == REQUEST_PARAMS || request->kind == REQUEST_VARS
				      ? add_variables(binder, request->kind == REQUEST_VARS)
				      : add_named(binder, request);

		if (error && request->kind == REQUEST_PARAMS && binder->resolver->is_wildcard)
			leave_out(binder, "$params", error);
		else if (error)
			return with_context(error, "cannot record '%s' at %s", request->text,
					    spot_describe(binder->resolver->arena, spot));
	}
	return NULL;
}

static bool needs_true_entry(const struct request *request)
{
	const struct fetch *root = request->raw ? fetch_root(request->raw) : NULL;

	return root && (root->kind == FETCH_ARGUMENT || reads_machine_state(request));
}

bool reads_machine_state(const struct request *request)
{
	const struct fetch *root = request->raw ? fetch_root(request->raw) : NULL;

	return root && (root->kind == FETCH_REGISTER || root->kind == FETCH_CALLER ||
			(root->kind == FETCH_VERBATIM && after_prefix(root->name, "$stack")));
}

err_t bind_arguments(struct resolver *resolver, struct spot *spot)
{
	struct binder binder = { .resolver = resolver, .spot = spot };
	const char *entry = NULL;
	err_t error;

	spot->may_skip_prologue =
		!vec_find(request, &resolver->spec->requests, needs_true_entry(request));
	error = bind_here(&binder);
	if (binder.met_unstored && spot->may_skip_prologue) {
		sdtprobe_error_free(error);
		entry = spot_describe(resolver->arena, spot);
		if (spot_skip_prologue(resolver, spot))
			remark(resolver, SDTPROBE_DETAIL,
			       "probing %s after its prologue, which stores the arguments", entry);
		spot->may_skip_prologue = false;
		error = bind_here(&binder);
	}
	if (!error && spot->stand_in && spot->arguments.count)
		remark_on_site(resolver, SDTPROBE_WARNING, "stand-in",
			       "line %u has no code at %s, so values there are those from %s it",
			       spot->line, spot_describe(resolver->arena, spot),
			       spot->stand_in > spot->line ? "after" : "a statement before");
	if (!error)
		vec_each(note, &binder.notes)
			remark_on_site(resolver, note->level, note->topic, "%s", note->text);
	return error;
}
