// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An event that exists has no variables, only the values that it was given. So a term is first
 * rewritten to name those. It may use a field's name, or be written just as it was when the event
 * was added, which a note keeps: then one command line serves both a live trace and a recording.
 *
 * For a call, the values of its two events make one list while a term is bound. Afterwards each
 * part of an expression that is over the start's alone becomes something that the start carries.
 */
#include "resolve/bind/event_fields.h"

#include <sys/utsname.h>

#include "resolve/bind/conditions.h"

/* C's operators ask their scope only about the machine, so the kernel stands in as its target. */
static err_t scope_of_fields(struct resolver *resolver, const struct values *fields,
			     struct scope *scope)
{
	static const struct target_kind no_types = { .is_all_c = true };
	struct arena *arena = resolver->arena;
	struct utsname host;
	struct target *target =
		arena_make(arena, struct target, .kind = &no_types, .context = resolver->context,
			   .is_kernel = true, .tried_debuginfo = true,
			   .arch = uname(&host) ? NULL : arch_of_uname(host.machine),
			   .machine = { HOST_IS_BIG_ENDIAN, sizeof(long) });

	resolver->targets = arena_alloc(arena, 1, sizeof(*resolver->targets));
	*scope = (struct scope){ .resolver = resolver,
				 .spot = arena_make(arena, struct spot, .target = target,
						    .has_sought_copy = true),
				 .used = arena_alloc(arena, 1, sizeof(*scope->used)),
				 .fields = fields };
	return target->arch ? NULL
			    : fail(SDTPROBE_EREFUSED, "this machine's architecture is not known");
}

/* A field hides a type of the same name. */
static err_t parse_over(struct arena *arena, const struct values *fields, struct request *request)
{
	struct strings names = {};

	vec_each(field, fields)
		vec_push(arena, &names, field->name);
	return reparse_request(arena, &names, request);
}

static err_t check_has_no_load(const struct expr *expr)
{
	return expr_contains(expr, EXPR_LOAD)
		       ? fail(SDTPROBE_EREFUSED,
			      "an event's record has no memory that a pointer could lead to")
		       : NULL;
}

err_t bind_event_condition(const struct context *context, const struct request *given,
			   const struct values *fields, const struct expr **condition)
{
	struct resolver resolver = resolver_for(context, NULL, NULL, NULL);
	struct request request = *given;
	struct scope scope;

	TRY(scope_of_fields(&resolver, fields, &scope));
	TRY(parse_over(context->arena, fields, &request));
	TRY(bind_condition(&scope, request.term, &(struct values){}, condition));
	return check_has_no_load(*condition);
}

static size_t field_named(const struct event_fields *fields, const char *name)
{
	const struct value *found = vec_find(each, &fields->values, equal(each->name, name));

	return found ? (size_t)(found - fields->values.at) : NO_FIELD;
}

/*
 * The field that was added as @term. One with that very @suffix, which may be NULL, is preferred.
 */
static size_t field_added_as(const struct event_fields *fields, const struct term *term,
			     const char *suffix)
{
	const struct probe_spec *probe = fields->probe;
	size_t found = NO_FIELD;

	for (size_t i = 0; probe && i < probe->requests.count; i++) {
		const struct request *request = &probe->requests.at[i];
		size_t index = request->name ? field_named(fields, request->name)
			       : probe->requests.count == fields->values.count ? i
									       : NO_FIELD;

		if (term_equal(request->term, term) &&
		    (found == NO_FIELD || equal(request->suffix_text, suffix)))
			found = index;
	}
	return found;
}

/* Without a note, it goes by the names that perf probe, the kernel and people give a result. */
void find_result_field(struct event_fields *fields)
{
	static const struct term result = { .kind = TERM_RETVAL, .name = "$retval" };
	static const char *const names[] = { "retval", "ret", "result" };

	fields->result = field_added_as(fields, &result, NULL);
	for (size_t i = 0; fields->result == NO_FIELD && i < ARRAY_SIZE(names); i++)
		fields->result = field_named(fields, names[i]);
	if (fields->result == NO_FIELD && !fields->probe && fields->values.count == 1)
		fields->result = field_named(fields, "arg1");
}

/* A function's unnamed fields are numbered by position, so arg1 is $arg1 only at a marker. */
static size_t field_for(struct arena *arena, const struct event_fields *fields,
			const struct term *term, const char *suffix)
{
	size_t index = field_added_as(fields, term, suffix);

	if (index != NO_FIELD)
		return index;
	if (term->kind == TERM_RETVAL)
		return fields->result;
	if (term->kind == TERM_ARGUMENT &&
	    (!fields->probe || fields->probe->point.kind == POINT_MARKER))
		return field_named(fields, term->name + strlen("$"));
	if (term->kind != TERM_VARIABLE)
		return NO_FIELD;
	index = suffix ? field_named(fields, text_format(arena, "%s_%s", term->name, suffix))
		       : NO_FIELD;
	return index != NO_FIELD ? index : field_named(fields, term->name);
}

struct event_binder {
	struct resolver *resolver;
	struct arena *arena;
	struct scope scope;
	const struct event_fields *start, *end;
	struct values all; /* the start's and then the end's, under names that differ */
	struct site *start_site, *end_site;
};

/* Its index among binder->all, or NO_FIELD. */
static size_t find_field(const struct event_binder *binder, const struct term *term,
			 const char *suffix, bool is_at_end)
{
	size_t at_start =
		is_at_end ? NO_FIELD : field_for(binder->arena, binder->start, term, suffix);
	size_t at_end =
		binder->end ? field_for(binder->arena, binder->end, term, suffix) : NO_FIELD;

	if (at_start != NO_FIELD || at_end == NO_FIELD)
		return at_start;
	return binder->start->values.count + at_end;
}

static const struct term *over_fields(const struct event_binder *binder, const struct term *term,
				      const char *suffix, bool is_at_end, bool takes_names)
{
	const struct request *named;
	struct term copy;
	size_t index;

	if (!term)
		return NULL;
	copy = *term;
	is_at_end |= term->moment == AT_END;
	named = vec_find(each, &binder->resolver->spec->requests,
			 takes_names && term->kind == TERM_VARIABLE &&
				 equal(each->name, term->name));
	if (named)
		return over_fields(binder, named->term, named->suffix_text, is_at_end, false);
	index = find_field(binder, term, suffix, is_at_end);
	if (index != NO_FIELD) {
		copy = (struct term){
			.kind = TERM_VARIABLE,
			// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it was found
			.name = binder->all.at[index].name,
			.column = term->column,
			.rest = term->rest
		};
	} else if (term->kind == TERM_VARIABLE && is_at_end) {
		copy.name = text_format(binder->arena, "%s@return", term->name);
	} else {
		copy.operand = over_fields(binder, term->operand, NULL, is_at_end, takes_names);
		copy.second = over_fields(binder, term->second, NULL, is_at_end, takes_names);
		copy.third = over_fields(binder, term->third, NULL, is_at_end, takes_names);
	}
	return arena_copy(binder->arena, &copy, sizeof(copy));
}

static bool names_value(const struct expr *node)
{
	return node->kind == EXPR_VALUE || node->kind == EXPR_MATCH || node->kind == EXPR_SAME_TEXT;
}

static bool is_of_end(const struct event_binder *binder, uint64_t index)
{
	return index >= binder->start->values.count && index < binder->all.count;
}

static bool is_known_at_start(const struct event_binder *binder, const struct expr *expr)
{
	expr_each_operand(operand, expr)
		if (!is_known_at_start(binder, *operand))
			return false;
	return expr->kind != EXPR_DURATION &&
	       !(names_value(expr) && is_of_end(binder, expr->index)) &&
	       !(expr->kind == EXPR_SAME_TEXT && is_of_end(binder, expr->number));
}

/* Makes an expression over binder->all into one over the end's values and what is carried. */
static err_t move_to_end(const struct event_binder *binder, const struct expr **expr)
{
	struct exprs *carried = &binder->start_site->carried;
	size_t skipped = binder->start->values.count;
	struct expr node = **expr;

	if (node.kind == EXPR_CONSTANT)
		return NULL;
	if (is_known_at_start(binder, *expr)) {
		if (carried->count == MOST_CARRIED)
			return fail(SDTPROBE_EREFUSED,
				    "it needs more than %d numbers from the start", MOST_CARRIED);
		vec_push(binder->arena, carried, *expr);
		node = (struct expr){ .kind = EXPR_CARRIED, .number = (int64_t)carried->count - 1 };
	}
	if (node.kind == EXPR_SAME_TEXT &&
	    !(is_of_end(binder, node.index) && is_of_end(binder, node.number)))
		return fail(SDTPROBE_EREFUSED,
			    "it compares a string of the start with one of the end");
	node.number -= node.kind == EXPR_SAME_TEXT ? (int64_t)skipped : 0;
	node.index -= names_value(&node) ? skipped : 0;
	for (size_t i = 0; i < MOST_OPERANDS && node.operands[i]; i++)
		TRY(move_to_end(binder, &node.operands[i]));
	*expr = expr_copy(binder->arena, &node);
	return NULL;
}

/* Shows one of binder->all as it is, at its own end. */
static void add_alias(const struct event_binder *binder, size_t index, struct value value)
{
	bool is_late = is_of_end(binder, index);
	size_t own = index - (is_late ? binder->start->values.count : 0);

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without an end, no field is late
	value.name = value.name ?: (is_late ? binder->end : binder->start)->values.at[own].name;
	value.expr = expr_node(binder->arena, .kind = EXPR_VALUE, .index = own);
	vec_push(binder->arena, &(is_late ? binder->end_site : binder->start_site)->values, value);
}

static err_t add_number(const struct event_binder *binder, struct value value, bool is_for_end)
{
	const struct shape *given = value.shape ?: shape_of_plain_value(binder->arena, &value);
	struct shape shape = given ? *given : (struct shape){ .kind = SHAPE_OMITTED };

	if (shape.kind != SHAPE_SCALAR || shape.high)
		return fail(SDTPROBE_EREFUSED,
			    "only a number can be worked out from recorded fields");
	TRY(check_has_no_load(shape.expr));
	is_for_end |= !is_known_at_start(binder, shape.expr);
	if (is_for_end)
		TRY(move_to_end(binder, &shape.expr));
	value.expr = NULL;
	value.shape = arena_copy(binder->arena, &shape, sizeof(shape));
	vec_push(binder->arena, &(is_for_end ? binder->end_site : binder->start_site)->values,
		 value);
	return NULL;
}

static void add_start_fields(const struct event_binder *binder, unsigned int position)
{
	for (size_t i = 0; i < binder->start->values.count; i++)
		add_alias(binder, i, (struct value){ .position = position });
}

/* Whether the field at @index is shown as the request would have it. */
static bool suits(const struct event_binder *binder, size_t index, const struct request *request)
{
	const struct value *field = &binder->all.at[index];

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the field was found
	return !request->suffix_text || field->shape || field->storage.count ||
	       field->display.kind == SHOW_STRING || request->presentation;
}

static err_t add_requested(const struct event_binder *binder, struct request request,
			   unsigned int position, bool is_at_end)
{
	enum term_kind kind = request.term->kind;
	struct value value = { .name = request.name };
	size_t index;

	if (kind == TERM_PARAMS || kind == TERM_VARS) {
		add_start_fields(binder, position);
		return NULL;
	}
	if (kind == TERM_BACKTRACE)
		return fail(SDTPROBE_EREFUSED, "an event's record has no copy of the stack");
	TRY(parse_over(binder->arena, &binder->all, &request));
	index = find_field(binder, request.term, request.suffix_text,
			   is_at_end || request.is_at_return);
	if (kind == TERM_RETVAL || kind == TERM_DURATION || kind == TERM_PID || kind == TERM_TID ||
	    kind == TERM_COMM)
		value.name = value.name ?: request.term->name + strlen("$");
	if (index != NO_FIELD && suits(binder, index, &request)) {
		add_alias(binder, index,
			  (struct value){ .name = value.name, .position = position });
		return NULL;
	}
	if (kind == TERM_COMM) {
		vec_push(binder->arena, &binder->start_site->values,
			 (struct value){ .name = value.name,
					 .position = position,
					 .expr = expr_node(binder->arena, .kind = EXPR_COMM) });
		return NULL;
	}
	value.name = value.name
			     ?: kind == TERM_VARIABLE
				? request.term->name
				: text_format(binder->arena, "arg%u", position + 1);
	request.term = over_fields(binder, request.term, NULL, is_at_end, false);
	request.is_beyond_perf = true;
	/* The kernel is not there to name it, so :symbol means :sym. */
	if (request.suffix.storage.kind == STORE_SYMBOL)
		request.suffix.storage.kind = STORE_HEX;
	TRY(bind_expression(&binder->scope, request, &value));
	value.position = position;
	return add_number(binder, value, false);
}

static err_t add_requests(const struct event_binder *binder, const struct probe_spec *spec,
			  unsigned int first, bool is_at_end)
{
	vec_each(request, &spec->requests) {
		err_t error = add_requested(binder, *request, first + (request - spec->requests.at),
					    is_at_end);

		if (error)
			return with_context(error, "cannot show '%s'", request->text);
	}
	return NULL;
}

static err_t add_quantity(const struct event_binder *binder, const struct request *given,
			  enum value_role role)
{
	struct value value = { .name = "quantity", .role = role };
	struct request request = *given;
	err_t error = parse_over(binder->arena, &binder->all, &request);

	request.term = over_fields(binder, request.term, request.suffix_text, false, true);
	request.suffix_text = NULL;
	error = error ?: bind_quantity(&binder->scope, request, &value);
	error = error ?: add_number(binder, value, binder->end);
	return error ? with_context(error, "cannot count '%s'", given->text) : NULL;
}

static err_t add_condition(const struct event_binder *binder, struct request request)
{
	const struct expr *condition;

	TRY(parse_over(binder->arena, &binder->all, &request));
	TRY(bind_condition(&binder->scope, over_fields(binder, request.term, NULL, false, true),
			   &(struct values){}, &condition));
	TRY(check_has_no_load(condition));
	if (is_known_at_start(binder, condition)) {
		binder->start_site->condition = condition;
		return NULL;
	}
	binder->end_site->condition = condition;
	return move_to_end(binder, &binder->end_site->condition);
}

/* As in a live trace, a negative number of a program's is named if it could be an errno. */
static err_t add_result(const struct event_binder *binder)
{
	size_t index = binder->start->values.count + binder->end->result;
	const struct value *field = &binder->all.at[index];
	struct value value = { .name = "retval", .role = ROLE_RESULT };
	unsigned int bits = field->display.bits ?: 8 * field->storage.size;

	if (field->shape || field->storage.count || field->display.kind != SHOW_SIGNED ||
	    bits < 32 || bits > 64) {
		add_alias(binder, index, value);
		return NULL;
	}
	value.expr = expr_node(binder->arena, .kind = EXPR_VALUE, .index = index);
	value.display = (struct display){ .kind = SHOW_RESULT, .bits = bits };
	return add_number(binder, value, true);
}

/* Nothing else in a recording tells one goroutine from another. */
static void add_flows(const struct event_binder *binder)
{
	size_t at_start = field_named(binder->start, "goroutine");
	size_t at_end = field_named(binder->end, "goroutine");

	if (at_start == NO_FIELD || at_end == NO_FIELD)
		return;
	add_alias(binder, at_start, (struct value){ .role = ROLE_FLOW });
	add_alias(binder, binder->start->values.count + at_end,
		  (struct value){ .role = ROLE_FLOW });
}

static void take_fields(struct event_binder *binder, const struct event_fields *fields,
			struct site *site)
{
	*site = (struct site){};
	vec_each(field, &fields->values) {
		struct value named = *field;

		if (fields == binder->end)
			named.name = text_format(binder->arena, "%s@return", field->name);
		vec_push(binder->arena, &binder->all, named);
		vec_push(binder->arena, &site->values,
			 (struct value){ .name = field->name,
					 .role = ROLE_OPERAND,
					 .expr = expr_node(binder->arena, .kind = EXPR_VALUE,
							   .index = field - fields->values.at) });
	}
}

static err_t add_rest_of_call(const struct event_binder *binder)
{
	const struct policy *policy = &binder->resolver->policy;
	const struct probe_spec *spec = binder->resolver->spec;
	const struct event_fields *end = binder->end;

	add_flows(binder);
	if (spec->until)
		TRY(add_requests(binder, spec->until, spec->requests.count, true));
	else if (policy->shows_defaults && !spec->requests.count)
		for (size_t i = 0; i < end->values.count; i++)
			if (i != end->result &&
			    field_named(binder->start, end->values.at[i].name) == NO_FIELD)
				add_alias(binder, binder->start->values.count + i,
					  (struct value){ .position = 1 });
	return policy->shows_defaults && end->result != NO_FIELD ? add_result(binder) : NULL;
}

err_t bind_to_events(struct resolver *resolver, const struct event_fields *start,
		     const struct event_fields *end, struct site *start_site, struct site *end_site)
{
	struct event_binder binder = { .resolver = resolver,
				       .arena = resolver->arena,
				       .start = start,
				       .end = end,
				       .start_site = start_site,
				       .end_site = end_site };
	const struct probe_spec *spec = resolver->spec;
	err_t error;

	take_fields(&binder, start, start_site);
	if (end)
		take_fields(&binder, end, end_site);
	TRY(scope_of_fields(resolver, &binder.all, &binder.scope));
	binder.scope.reads_late = end;
	if (!end && probe_has(spec, mentions_at_return))
		return lacks_pairs(&binder.scope, "@return");
	if (resolver->policy.shows_defaults && !spec->requests.count)
		add_start_fields(&binder, 0);
	TRY(add_requests(&binder, spec, 0, false));
	if (spec->sum)
		TRY(add_quantity(&binder, spec->sum, ROLE_SUM));
	if (spec->sample)
		TRY(add_quantity(&binder, spec->sample, ROLE_SAMPLE));
	error = spec->condition ? add_condition(&binder, *spec->condition) : NULL;
	if (error)
		return with_context(error, "cannot test '%s'", spec->condition->text);
	return end ? add_rest_of_call(&binder) : NULL;
}
